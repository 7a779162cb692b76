#include "core_block.h"
#include "input_check.cuh"
#include "vector.cuh"

namespace misfire::device {

/// A thread transforms one block.
extern "C" __global__ void inverse_core(Coefficient* __restrict__ plane,
                                        const Coefficient* __restrict__ source, std::uint32_t* status,
                                        std::size_t blocks, unsigned blocks_across) {
  const std::size_t block = thread_index();
  if (block >= blocks) return;

  std::uint32_t faults = 0;
  Coefficient coefficients[16];
  for (int part = 0; part < 4; ++part) {
    const Quad<Coefficient> loaded = load_vector<4>(source + 16 * block + 4 * part);
    for (int i = 0; i < 4; ++i) coefficients[4 * part + i] = checked(loaded.at[i], faults);
  }
  Coefficient samples[4][4];
  inverse_core_block(coefficients, samples);

  const std::size_t width = std::size_t{4} * blocks_across;
  Coefficient* corner = plane + block / blocks_across * 4 * width + block % blocks_across * 4;
  for (int y = 0; y < 4; ++y) {
    store_vector<4>(corner + y * width, {samples[y][0], samples[y][1], samples[y][2], samples[y][3]});
  }
  report(status, faults);
}

}  // namespace misfire::device
