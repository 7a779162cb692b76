// JPEG XR's 4x4 inverse core transform, on 32-bit integers.
#pragma once

#include <misfire/kernels/plane.h>
#include <misfire/kernels/status_word.h>
#include <misfire/runtime/execution_counters.h>
#include <misfire/runtime/stream.h>

#include <span>
#include <vector>

namespace misfire::kernels {

/// Safe to copy and to use from any thread.
class CoreTransform {
 public:
  /// Loads the kernels into the context, which the result keeps alive. It fails as `Module::load` does.
  [[nodiscard]] static Result<CoreTransform> load(const Context& context);

  /// Queues one launch, and does not wait. `source` holds 16 coefficients for each block, with the blocks in
  /// raster order; `target` gets the plane. Both must be aligned to 16 bytes, and both sides multiples of 4.
  /// Unusable coefficients set a `StatusBit` in the word `status`. The three spans must not overlap. Spans
  /// that are too short, misaligned, overlapping or of another context are refused before any driver call,
  /// with InvalidArgument or OutputTooSmall. A driver error comes back as it does from `Stream::launch`.
  [[nodiscard]] Result<ExecutionCounters> inverse(const Stream& stream, DeviceSpan target, DeviceSpan source,
                                                  DeviceSpan status, PlaneSize size) const;

  [[nodiscard]] const Context& context() const noexcept { return kernel_.context(); }

 private:
  explicit CoreTransform(Kernel kernel) noexcept : kernel_{std::move(kernel)} {}

  Kernel kernel_;
};

namespace reference {

/// The same on the CPU, for `size.samples()` usable coefficients.
[[nodiscard]] std::vector<std::int32_t> inverse_core(std::span<const std::int32_t> coefficients,
                                                     PlaneSize size);

}  // namespace reference
}  // namespace misfire::kernels
