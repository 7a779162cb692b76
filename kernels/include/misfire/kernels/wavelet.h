// JPEG 2000's wavelets, on planes whose origin is at (0, 0).
// Coefficients are in the Mallat layout: each level leaves its low band at the top left.
#pragma once

#include <misfire/kernels/plane.h>
#include <misfire/runtime/execution_counters.h>
#include <misfire/runtime/stream.h>

#include <cstdint>
#include <span>

namespace misfire::kernels {

inline constexpr unsigned kMaxLevels = 32;

/// As in the standard, integers get the reversible 5/3 filter and floats the irreversible 9/7.
/// Safe to copy and to use from any thread.
template <CodecSample Sample>
class Wavelet {
 public:
  /// Loads the kernels into the context, which the result keeps alive. It fails as `Module::load` does.
  [[nodiscard]] static Result<Wavelet> load(const Context& context);

  /// How large `scratch` must be: nothing for one level, and about a third of the plane for more.
  [[nodiscard]] static std::size_t scratch_bytes(PlaneSize size, unsigned levels) noexcept;

  /// Both queue one launch for each level, and do not wait. The three spans must not overlap. Spans that are
  /// too short, misaligned, overlapping or of another context are refused before any driver call, with
  /// InvalidArgument or OutputTooSmall. A driver error comes back as it does from `Stream::launch`.
  [[nodiscard]] Result<ExecutionCounters> forward(const Stream& stream, DeviceSpan target, DeviceSpan source,
                                                  DeviceSpan scratch, PlaneSize size, unsigned levels) const;
  [[nodiscard]] Result<ExecutionCounters> inverse(const Stream& stream, DeviceSpan target, DeviceSpan source,
                                                  DeviceSpan scratch, PlaneSize size, unsigned levels) const;

  [[nodiscard]] const Context& context() const noexcept { return forward_.context(); }

 private:
  Wavelet(Kernel forward, Kernel inverse) noexcept
      : forward_{std::move(forward)}, inverse_{std::move(inverse)} {}

  Kernel forward_;
  Kernel inverse_;
};

using Wavelet53 = Wavelet<std::int32_t>;
using Wavelet97 = Wavelet<float>;

namespace reference {

/// The same transforms on the CPU, in place. `plane` must hold `size.samples()` values.
void forward_wavelet(std::span<std::int32_t> plane, PlaneSize size, unsigned levels);
void forward_wavelet(std::span<float> plane, PlaneSize size, unsigned levels);
void inverse_wavelet(std::span<std::int32_t> plane, PlaneSize size, unsigned levels);
void inverse_wavelet(std::span<float> plane, PlaneSize size, unsigned levels);

}  // namespace reference
}  // namespace misfire::kernels
