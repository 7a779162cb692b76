// The baseline: plain loops, always compiled with -O2.
#include "workloads.h"

namespace misfire::workloads {
namespace {

template <void work(Images, int, int)>
void everywhere(Images images) {
  for (int y = 0; y < images.height; ++y) {
    for (int x = 0; x < images.width; ++x) work(images, x, y);
  }
}

}  // namespace

void arithmetic_natively(Images images) { everywhere<arithmetic>(images); }
void stencil_natively(Images images) { everywhere<stencil>(images); }

}  // namespace misfire::workloads
