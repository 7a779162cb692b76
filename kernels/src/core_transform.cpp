#include <misfire/kernels/core_transform.h>

#include "../device/core_block.h"
#include "core_transform.fatbin.h"
#include "launching.h"

namespace misfire::kernels {

Result<CoreTransform> CoreTransform::load(const Context& context) {
  return load_kernel(context, embedded::core_transform(), "inverse_core").map([](Kernel kernel) {
    return CoreTransform{std::move(kernel)};
  });
}

Result<ExecutionCounters> CoreTransform::inverse(const Stream& stream, DeviceSpan target, DeviceSpan source,
                                                 DeviceSpan status, PlaneSize size) const {
  const std::size_t bytes = plane_bytes(size);
  Status queued = check_block_shape(size);
  if (queued) {
    queued = check_operands(context(), stream, {{target, bytes, kVectorBytes}, {status, kWordBytes}},
                            {{source, bytes, kVectorBytes}});
  }
  const std::size_t blocks = size.samples() / 16;
  if (queued)
    queued = stream.launch(kernel_, shape_for(blocks, 128), target, source, status, blocks, size.width / 4);
  return queued.map([] { return decode_launches(1); });
}

std::vector<std::int32_t> reference::inverse_core(std::span<const std::int32_t> coefficients,
                                                  PlaneSize size) {
  std::vector<std::int32_t> plane(size.samples());
  for (std::size_t top = 0; top < size.height; top += 4) {
    for (std::size_t left = 0; left < size.width; left += 4) {
      std::int32_t block[4][4];
      device::inverse_core_block(coefficients.data(), block);
      coefficients = coefficients.subspan(16);
      for (std::size_t i = 0; i < 16; ++i)
        plane[(top + i / 4) * size.width + left + i % 4] = block[i / 4][i % 4];
    }
  }
  return plane;
}

}  // namespace misfire::kernels
