// JPEG 2000's reversible 5/3 wavelet on planes of 32-bit samples whose origin is at (0, 0).
// Coefficients are in the Mallat layout: each level leaves its low band at the top left.
#pragma once

#include <misfire/kernels/plane.h>
#include <misfire/runtime/execution_counters.h>
#include <misfire/runtime/stream.h>

#include <cstdint>
#include <span>

namespace misfire::kernels {

/// Safe to copy and to use from any thread.
class Wavelet53 {
 public:
  static constexpr unsigned kMaxLevels = 32;
  /// The most rows or columns. It keeps the launch grid within CUDA's limits.
  static constexpr unsigned kMaxSide = 524280;

  [[nodiscard]] static Result<Wavelet53> load(const Context& context);

  /// Both queue a transform of `plane`, in place, and do not wait. `scratch` must be as large as the plane.
  /// Arguments are checked before anything is queued.
  [[nodiscard]] Result<ExecutionCounters> forward(const Stream& stream, DeviceSpan plane, DeviceSpan scratch,
                                                  PlaneSize size, unsigned levels) const;
  [[nodiscard]] Result<ExecutionCounters> inverse(const Stream& stream, DeviceSpan plane, DeviceSpan scratch,
                                                  PlaneSize size, unsigned levels) const;

 private:
  struct Passes {
    Kernel rows;
    Kernel columns;
  };

  Wavelet53(Passes forward, Passes inverse) noexcept
      : forward_{std::move(forward)}, inverse_{std::move(inverse)} {}

  Passes forward_;
  Passes inverse_;
};

namespace reference {

/// The same transforms on the CPU, written to be plain. `plane` must hold `size.samples()` values.
void forward53(std::span<std::int32_t> plane, PlaneSize size, unsigned levels);
void inverse53(std::span<std::int32_t> plane, PlaneSize size, unsigned levels);

}  // namespace reference
}  // namespace misfire::kernels
