// Fills. One of no bytes succeeds before anything is checked.
#include "bind.h"
#include "copy_description.h"

namespace misfire::cudart {
namespace {

void fill(Request& request, void* pointer, int value, std::size_t bytes, Queue queue) {
  if (bytes == 0) return;
  const auto byte = static_cast<unsigned char>(value);
  check(queue ? request.driver.cuMemsetD8Async(address_of(pointer), byte, bytes, *queue)
              : request.driver.cuMemsetD8(address_of(pointer), byte, bytes));
}

void fill_2d(Request& request, void* pointer, std::size_t pitch, int value, std::size_t width,
             std::size_t height, Queue queue) {
  if (width == 0 || height == 0) return;
  const auto byte = static_cast<unsigned char>(value);
  check(queue ? request.driver.cuMemsetD2D8Async(address_of(pointer), pitch, byte, width, height, *queue)
              : request.driver.cuMemsetD2D8(address_of(pointer), pitch, byte, width, height));
}

void fill_3d(Request& request, cudaPitchedPtr block, int value, cudaExtent extent, Queue queue) {
  if (is_empty(extent)) return;
  require(extent.height <= block.ysize &&
          (extent.width <= block.pitch || (extent.height == 1 && extent.depth == 1)));
  // Whole slices follow each other as rows do.
  if (extent.height == block.ysize)
    return fill_2d(request, block.ptr, block.pitch, value, extent.width,
                   detail::saturating_product(extent.height, extent.depth), queue);
  for (std::size_t slice = 0; slice < extent.depth; ++slice) {
    fill_2d(request, reinterpret_cast<void*>(address_of(block.ptr) + slice * block.ysize * block.pitch),
            block.pitch, value, extent.width, extent.height, queue);
  }
}

}  // namespace

void bind_fill_calls(Bindings& bindings) {
  using enum RuntimeEntry;
  bindings.bind<fill, Memset, MemsetAsync>();
  bindings.bind<fill_2d, Memset2D, Memset2DAsync>();
  bindings.bind<fill_3d, Memset3D, Memset3DAsync>();
}

}  // namespace misfire::cudart
