#pragma once

#include <misfire/runtime/execution_counters.h>
#include <misfire/runtime/stream.h>

#include <span>

namespace misfire::kernels {

/// A copy by a kernel, for any size and alignment. Safe to copy and to use from any thread.
class ByteCopy {
 public:
  /// Loads the kernels into the context, which the result keeps alive. It fails as `Module::load` does.
  [[nodiscard]] static Result<ByteCopy> load(const Context& context);

  /// Queues a copy of all of `source` to the start of `target`, and does not wait. They must not overlap.
  /// Spans that are too short, overlapping or of another context are refused before any driver call, with
  /// InvalidArgument or OutputTooSmall. A driver error comes back as it does from `Stream::launch`.
  [[nodiscard]] Result<ExecutionCounters> copy(const Stream& stream, DeviceSpan target,
                                               DeviceSpan source) const;

  [[nodiscard]] const Context& context() const noexcept { return kernel_.context(); }

 private:
  explicit ByteCopy(Kernel kernel) noexcept : kernel_{std::move(kernel)} {}

  Kernel kernel_;
};

namespace reference {

/// The same on the CPU. `target` must be at least as large as `source`.
void copy_bytes(std::span<std::byte> target, std::span<const std::byte> source);

}  // namespace reference
}  // namespace misfire::kernels
