// What completed kernels hand back: their memory, with the counters of the work that filled it.
#pragma once

#include <misfire/runtime/device_buffer.h>
#include <misfire/runtime/execution_counters.h>
#include <misfire/runtime/pool.h>

#include <vector>

namespace misfire {

/// One buffer.
struct KernelOutput {
  DeviceBuffer buffer;
  ExecutionCounters counters;
};

/// One buffer for each item of a batch.
struct KernelBatchOutput {
  std::vector<DeviceBuffer> buffers;
  ExecutionCounters counters;
};

/// A part of a buffer.
struct ByteRange {
  std::size_t offset = 0;
  std::size_t bytes = 0;
};

/// One buffer for a whole batch, and where each item lies in it.
struct KernelRangedOutput {
  DeviceBuffer buffer;
  std::vector<ByteRange> ranges;
  ExecutionCounters counters;

  /// Views one item. Fails with InvalidArgument if there is no such item, or if its range leaves the buffer.
  [[nodiscard]] Result<DeviceSpan> item(std::size_t index) const noexcept {
    if (index >= ranges.size()) return fail(Error::invalid_argument("the batch has no item with that index"));
    return buffer.span().subspan(ranges[index].offset, ranges[index].bytes);
  }
};

/// One buffer, which goes back to its pool.
struct PooledKernelOutput {
  PooledBuffer buffer;
  ExecutionCounters counters;
};

}  // namespace misfire
