// The last step of decoding JPEG 2000: the inverse colour transform, the level shift, clamping, and a store
// of three bytes a pixel, red first.
#pragma once

#include <misfire/kernels/plane.h>
#include <misfire/kernels/status_word.h>
#include <misfire/runtime/execution_counters.h>
#include <misfire/runtime/stream.h>

#include <array>
#include <span>
#include <vector>

namespace misfire::kernels {

/// Y, Cb and Cr.
using ComponentPlanes = std::array<DeviceSpan, 3>;

/// As in the standard, integers get the reversible transform and floats the irreversible one.
/// Safe to copy and to use from any thread.
template <CodecSample Sample>
class ColourStore {
 public:
  /// Loads the kernels into the context, which the result keeps alive. It fails as `Module::load` does.
  [[nodiscard]] static Result<ColourStore> load(const Context& context);

  /// Queues one launch, and does not wait. Unusable samples set a `StatusBit` in the word `status`. Neither
  /// `target` nor `status` may overlap another span. Spans that are too short, misaligned, overlapping or of
  /// another context are refused before any driver call, with InvalidArgument or OutputTooSmall. A driver
  /// error comes back as it does from `Stream::launch`.
  [[nodiscard]] Result<ExecutionCounters> store(const Stream& stream, DeviceSpan target,
                                                const ComponentPlanes& source, DeviceSpan status,
                                                PlaneSize size) const;

  [[nodiscard]] const Context& context() const noexcept { return kernel_.context(); }

 private:
  explicit ColourStore(Kernel kernel) noexcept : kernel_{std::move(kernel)} {}

  Kernel kernel_;
};

namespace reference {

/// The same on the CPU, for planes of one size with no unusable samples.
[[nodiscard]] std::vector<std::uint8_t> store_colour(std::span<const std::int32_t> y,
                                                     std::span<const std::int32_t> cb,
                                                     std::span<const std::int32_t> cr);
[[nodiscard]] std::vector<std::uint8_t> store_colour(std::span<const float> y, std::span<const float> cb,
                                                     std::span<const float> cr);

}  // namespace reference
}  // namespace misfire::kernels
