#include <misfire/kernels/wavelet.h>

#include <algorithm>

#include "../device/level.h"
#include "launching.h"
#include "wavelet53.fatbin.h"
#include "wavelet97.fatbin.h"

namespace misfire::kernels {
namespace {

using device::Direction;

constexpr unsigned kStripsInBlock = 4;
constexpr std::size_t kMaxGridRows = 65535;

/// A level's kernel, and the height of the strips that suit it. Short strips are fastest: the rows that two
/// of them share are still in the cache.
struct Pass {
  const Kernel& kernel;
  Direction direction;
  std::size_t strip_rows;
};

template <class Sample>
constexpr std::size_t kStripRows = std::integral<Sample> ? 8 : 16;

/// Between levels, the low bands take turns in two parts of the scratch buffer.
std::size_t scratch_offset(PlaneSize size, unsigned depth) noexcept {
  return depth % 2 == 1 ? 0 : padded(plane_bytes(size.low_band(1)));
}

/// A whole transform. Depth 0 is the plane of samples, and each level leads one deeper.
struct Pyramid {
  DeviceSpan samples;
  DeviceSpan coefficients;
  DeviceSpan scratch;
  PlaneSize size;
  unsigned levels;

  [[nodiscard]] Result<DeviceSpan> low_band(unsigned depth) const {
    if (depth == 0) return samples;
    if (depth == levels) return coefficients;
    return scratch.subspan(scratch_offset(size, depth), plane_bytes(size.low_band(depth)));
  }
};

Status launch_level(const Stream& stream, const Pass& pass, const Pyramid& pyramid, unsigned depth) {
  const Result<DeviceSpan> upper = pyramid.low_band(depth);
  const Result<DeviceSpan> lower = pyramid.low_band(depth + 1);
  if (!upper || !lower) return fail(upper ? lower.error() : upper.error());

  const PlaneSize size = pyramid.size.low_band(depth);
  // The strips of a forward level start one row above the plane.
  const std::size_t rows = size.height + 1;
  const std::size_t strip_rows = std::max(pass.strip_rows, 2 * divide_up(rows, 2 * kMaxGridRows));
  const unsigned low_stride = depth + 1 == pyramid.levels ? pyramid.size.width : size.low_band(1).width;
  const device::Level level{static_cast<int>(size.width), static_cast<int>(size.height),
                            static_cast<int>(low_stride), static_cast<int>(pyramid.size.width),
                            static_cast<int>(strip_rows)};
  LaunchShape shape = shape_for(32 * divide_up(size.width, device::kStripColumns), 32 * kStripsInBlock);
  shape.grid.y = static_cast<unsigned>(divide_up(rows, strip_rows));
  return stream.launch(pass.kernel, shape, *upper, *lower, pyramid.coefficients, level);
}

Result<ExecutionCounters> launch_levels(const Stream& stream, const Pass& pass, const Pyramid& pyramid) {
  const bool forward = pass.direction == Direction::forward;
  const DeviceSpan target = forward ? pyramid.coefficients : pyramid.samples;
  const DeviceSpan source = forward ? pyramid.samples : pyramid.coefficients;
  const std::size_t bytes = plane_bytes(pyramid.size);
  const unsigned levels = pyramid.levels;

  Status status = check_wavelet_shape(pyramid.size, levels);
  if (status) {
    const Operand scratch{pyramid.scratch, Wavelet53::scratch_bytes(pyramid.size, levels)};
    status = check_operands(pass.kernel.context(), stream, {{target, bytes}, scratch}, {{source, bytes}});
  }
  if (status && levels == 0) {
    status = source.subspan(0, bytes).and_then([&](DeviceSpan plane) { return stream.copy(target, plane); });
  }
  for (unsigned done = 0; status && done < levels; ++done) {
    status = launch_level(stream, pass, pyramid, forward ? done : levels - 1 - done);
  }
  if (!status) return fail(status.error());
  return forward ? ExecutionCounters{.kernel_dispatches = levels} : decode_launches(levels);
}

}  // namespace

template <CodecSample Sample>
Result<Wavelet<Sample>> Wavelet<Sample>::load(const Context& context) {
  constexpr bool kReversible = std::integral<Sample>;
  const auto image = kReversible ? embedded::wavelet53() : embedded::wavelet97();
  Result<Kernel> forward = load_kernel(context, image, kReversible ? "forward53" : "forward97");
  if (!forward) return fail(forward.error());
  Result<Kernel> inverse = load_kernel(context, image, kReversible ? "inverse53" : "inverse97");
  if (!inverse) return fail(inverse.error());
  return Wavelet{std::move(*forward), std::move(*inverse)};
}

template <CodecSample Sample>
std::size_t Wavelet<Sample>::scratch_bytes(PlaneSize size, unsigned levels) noexcept {
  if (levels < 2) return 0;
  const unsigned depth = levels == 2 ? 1 : 2;
  return scratch_offset(size, depth) + plane_bytes(size.low_band(depth));
}

template <CodecSample Sample>
Result<ExecutionCounters> Wavelet<Sample>::forward(const Stream& stream, DeviceSpan target, DeviceSpan source,
                                                   DeviceSpan scratch, PlaneSize size,
                                                   unsigned levels) const {
  return launch_levels(stream, {forward_, Direction::forward, kStripRows<Sample>},
                       {source, target, scratch, size, levels});
}

template <CodecSample Sample>
Result<ExecutionCounters> Wavelet<Sample>::inverse(const Stream& stream, DeviceSpan target, DeviceSpan source,
                                                   DeviceSpan scratch, PlaneSize size,
                                                   unsigned levels) const {
  return launch_levels(stream, {inverse_, Direction::inverse, kStripRows<Sample>},
                       {target, source, scratch, size, levels});
}

template class Wavelet<std::int32_t>;
template class Wavelet<float>;

}  // namespace misfire::kernels
