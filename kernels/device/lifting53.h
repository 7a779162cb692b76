// One level of the reversible 5/3 wavelet (ITU-T T.800, annex F) along one line of samples.
// Each pair of outputs is computed straight from the input, so threads need not wait for each other.
#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __CUDACC__
#define MISFIRE_HOST_DEVICE __host__ __device__
#else
#define MISFIRE_HOST_DEVICE
#endif

namespace misfire::device {

enum class Axis : bool { rows, columns };
enum class Direction : bool { forward, inverse };

/// The top left `width` by `height` samples of a plane.
struct Region {
  unsigned width;
  unsigned height;
  unsigned stride;
};

/// A row or a column. In coefficient form it is the low band followed by the high band.
struct Line {
  const std::int32_t* in;
  std::int32_t* out;
  std::size_t step;
  unsigned length;

  MISFIRE_HOST_DEVICE unsigned lows() const { return length - length / 2; }
  MISFIRE_HOST_DEVICE unsigned highs() const { return length / 2; }
  MISFIRE_HOST_DEVICE std::int32_t at(unsigned index) const { return in[index * step]; }

  /// The signal is mirrored at both ends, which comes down to repeating each band's outermost value.
  MISFIRE_HOST_DEVICE unsigned high_before(unsigned pair) const { return pair == 0 ? 0 : pair - 1; }
  MISFIRE_HOST_DEVICE unsigned high_after(unsigned pair) const { return pair < highs() ? pair : pair - 1; }
  MISFIRE_HOST_DEVICE unsigned low_after(unsigned pair) const { return pair + 1 < lows() ? pair + 1 : pair; }

  MISFIRE_HOST_DEVICE std::int32_t predicted_high(unsigned pair) const {
    return at(2 * pair + 1) - ((at(2 * pair) + at(2 * low_after(pair))) >> 1);
  }

  MISFIRE_HOST_DEVICE std::int32_t restored_even(unsigned pair) const {
    return at(pair) - ((at(lows() + high_before(pair)) + at(lows() + high_after(pair)) + 2) >> 2);
  }

  MISFIRE_HOST_DEVICE void analyse(unsigned pair) const {
    const std::int32_t after = predicted_high(high_after(pair));
    out[pair * step] = at(2 * pair) + ((predicted_high(high_before(pair)) + after + 2) >> 2);
    if (pair < highs()) out[(lows() + pair) * step] = after;
  }

  MISFIRE_HOST_DEVICE void synthesise(unsigned pair) const {
    const std::int32_t even = restored_even(pair);
    out[2 * step * pair] = even;
    if (pair < highs()) {
      out[2 * step * pair + step] = at(lows() + pair) + ((even + restored_even(low_after(pair))) >> 1);
    }
  }
};

/// The work of the thread at (x, y). Along the axis that coordinate counts pairs; across it, lines.
MISFIRE_HOST_DEVICE inline void lift53(Direction direction, Axis axis, const std::int32_t* in,
                                       std::int32_t* out, Region region, unsigned x, unsigned y) {
  const bool rows = axis == Axis::rows;
  const std::size_t start = rows ? std::size_t{y} * region.stride : x;
  const unsigned pair = rows ? x : y;
  if (rows ? y >= region.height : x >= region.width) return;
  const Line line{in + start, out + start, rows ? 1 : region.stride, rows ? region.width : region.height};
  if (pair >= line.lows()) return;

  if (line.length == 1) {
    line.out[0] = line.in[0];
  } else if (direction == Direction::forward) {
    line.analyse(pair);
  } else {
    line.synthesise(pair);
  }
}

}  // namespace misfire::device
