// What the launchers share. None of the checks makes a driver call.
#pragma once

#include <misfire/kernels/plane.h>
#include <misfire/runtime/execution_counters.h>
#include <misfire/runtime/stream.h>

#include <initializer_list>

namespace misfire::kernels {

/// Of an integer, a float and a status word alike.
inline constexpr std::size_t kWordBytes = 4;
inline constexpr std::size_t kVectorBytes = 16;

[[nodiscard]] constexpr std::size_t divide_up(std::size_t count, std::size_t unit) noexcept {
  return (count + unit - 1) / unit;
}

/// Rounds up, so that what follows in a buffer can be accessed 16 bytes at a time.
[[nodiscard]] constexpr std::size_t padded(std::size_t bytes) noexcept {
  return divide_up(bytes, kVectorBytes) * kVectorBytes;
}

[[nodiscard]] constexpr std::size_t plane_bytes(PlaneSize size) noexcept {
  return size.samples() * kWordBytes;
}
[[nodiscard]] constexpr std::size_t pixel_bytes(PlaneSize size) noexcept { return size.samples() * 3; }

[[nodiscard]] constexpr LaunchShape shape_for(std::size_t threads, unsigned block) noexcept {
  return {.grid = {static_cast<unsigned>(divide_up(threads, block))}, .block = {block}};
}

[[nodiscard]] constexpr ExecutionCounters decode_launches(std::size_t count) noexcept {
  return {.kernel_dispatches = count, .decode_kernel_dispatches = count};
}

[[nodiscard]] Result<Kernel> load_kernel(const Context& context, std::span<const std::byte> image,
                                         const char* name);

/// A span, and how much of it a kernel uses.
struct Operand {
  DeviceSpan span;
  std::size_t bytes = 0;
  std::size_t alignment = kWordBytes;
};

/// Everything must be usable on the stream, large enough and aligned. No output may overlap another operand.
[[nodiscard]] Status check_operands(const Context& kernels, const Stream& stream,
                                    std::initializer_list<Operand> outputs,
                                    std::initializer_list<Operand> inputs);

[[nodiscard]] Status check_size(PlaneSize size);
[[nodiscard]] Status check_wavelet_shape(PlaneSize size, unsigned levels);
[[nodiscard]] Status check_block_shape(PlaneSize size);

}  // namespace misfire::kernels
