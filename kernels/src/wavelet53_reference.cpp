// The standard's own formulation, which lifts an interleaved line in place. It shares no code with the
// kernels.
#include <misfire/kernels/wavelet53.h>

#include <vector>

namespace misfire::kernels::reference {
namespace {

using Samples = std::vector<std::int32_t>;

/// The sum of a sample's two neighbours, with the line mirrored at its ends.
std::int32_t neighbours(const Samples& line, std::size_t i) {
  return line[i == 0 ? 1 : i - 1] + line[i + 1 == line.size() ? i - 1 : i + 1];
}

/// Where the interleaved line's sample `i` goes when the bands are stored apart.
std::size_t band_position(std::size_t i, std::size_t length) { return i / 2 + (i % 2) * ((length + 1) / 2); }

void analyse(std::span<std::int32_t> samples, std::size_t step, std::size_t length) {
  if (length < 2) return;
  Samples line(length);
  for (std::size_t i = 0; i < length; ++i) line[i] = samples[i * step];
  for (std::size_t i = 1; i < length; i += 2) line[i] -= neighbours(line, i) >> 1;
  for (std::size_t i = 0; i < length; i += 2) line[i] += (neighbours(line, i) + 2) >> 2;
  for (std::size_t i = 0; i < length; ++i) samples[band_position(i, length) * step] = line[i];
}

void synthesise(std::span<std::int32_t> samples, std::size_t step, std::size_t length) {
  if (length < 2) return;
  Samples line(length);
  for (std::size_t i = 0; i < length; ++i) line[i] = samples[band_position(i, length) * step];
  for (std::size_t i = 0; i < length; i += 2) line[i] -= (neighbours(line, i) + 2) >> 2;
  for (std::size_t i = 1; i < length; i += 2) line[i] += neighbours(line, i) >> 1;
  for (std::size_t i = 0; i < length; ++i) samples[i * step] = line[i];
}

}  // namespace

void forward53(std::span<std::int32_t> plane, PlaneSize size, unsigned levels) {
  for (unsigned level = 0; level < levels; ++level) {
    const PlaneSize band = size.low_band(level);
    for (std::size_t x = 0; x < band.width; ++x) analyse(plane.subspan(x), size.width, band.height);
    for (std::size_t y = 0; y < band.height; ++y) analyse(plane.subspan(y * size.width), 1, band.width);
  }
}

void inverse53(std::span<std::int32_t> plane, PlaneSize size, unsigned levels) {
  for (unsigned level = levels; level-- > 0;) {
    const PlaneSize band = size.low_band(level);
    for (std::size_t y = 0; y < band.height; ++y) synthesise(plane.subspan(y * size.width), 1, band.width);
    for (std::size_t x = 0; x < band.width; ++x) synthesise(plane.subspan(x), size.width, band.height);
  }
}

}  // namespace misfire::kernels::reference
