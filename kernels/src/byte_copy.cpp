#include <misfire/kernels/byte_copy.h>

#include <algorithm>

#include "../device/copy_plan.h"
#include "byte_copy.fatbin.h"
#include "launching.h"

namespace misfire::kernels {
namespace {

using device::kChunkBytes;

constexpr unsigned kCopyBlock = 256;

/// A chunk that is not aligned in the source is cut from the two aligned ones around it. Where those would
/// reach outside the source, its bytes go to the ends.
device::CopyPlan plan_copy(CUdeviceptr target, CUdeviceptr source, std::size_t bytes) {
  std::size_t head = -target % kChunkBytes;
  const std::size_t skew = (source + head) % kChunkBytes;
  if (head < skew) head += kChunkBytes;
  head = std::min(head, bytes);
  const std::size_t read_ahead = std::min(-skew % kChunkBytes, bytes - head);
  const std::size_t chunks = (bytes - head - read_ahead) / kChunkBytes;
  return {chunks, static_cast<unsigned>(head), static_cast<unsigned>(bytes - head - chunks * kChunkBytes)};
}

}  // namespace

Result<ByteCopy> ByteCopy::load(const Context& context) {
  return load_kernel(context, embedded::byte_copy(), "copy_bytes").map([](Kernel kernel) {
    return ByteCopy{std::move(kernel)};
  });
}

Result<ExecutionCounters> ByteCopy::copy(const Stream& stream, DeviceSpan target, DeviceSpan source) const {
  const std::size_t bytes = source.size();
  const Status usable = check_operands(context(), stream, {{target, bytes, 1}}, {{source, bytes, 1}});
  if (!usable) return fail(usable.error());
  if (bytes == 0) return ExecutionCounters{};

  const device::CopyPlan plan = plan_copy(target.address(), source.address(), bytes);
  const std::size_t threads = std::max<std::size_t>(plan.chunks, plan.head_bytes + plan.tail_bytes);
  return stream.launch(kernel_, shape_for(threads, kCopyBlock), target, source, plan).map([] {
    return ExecutionCounters{.kernel_dispatches = 1, .copy_kernel_dispatches = 1};
  });
}

void reference::copy_bytes(std::span<std::byte> target, std::span<const std::byte> source) {
  std::ranges::copy(source, target.begin());
}

}  // namespace misfire::kernels
