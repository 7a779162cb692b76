// The standard's own formulation, which lifts an interleaved line in place. It shares no code with the
// kernels, and takes the 9/7 filter through each line in double precision.
#include <misfire/kernels/wavelet.h>

#include <array>
#include <vector>

namespace misfire::kernels::reference {
namespace {

using IntegerLine = std::vector<std::int64_t>;
using RealLine = std::vector<double>;

template <class Sample>
using Line = std::conditional_t<std::integral<Sample>, IntegerLine, RealLine>;

constexpr std::array kWeights{-1.586134342059924, -0.052980118572961, 0.882911075530934, 0.443506852043971};
constexpr double kScale = 1.230174104914001;

/// The sum of a sample's two neighbours, with the line mirrored at its ends.
auto neighbours(const auto& line, std::size_t i) {
  return line[i == 0 ? 1 : i - 1] + line[i + 1 == line.size() ? i - 1 : i + 1];
}

void lift(IntegerLine& line) {
  for (std::size_t i = 1; i < line.size(); i += 2) line[i] -= neighbours(line, i) >> 1;
  for (std::size_t i = 0; i < line.size(); i += 2) line[i] += (neighbours(line, i) + 2) >> 2;
}

void unlift(IntegerLine& line) {
  for (std::size_t i = 0; i < line.size(); i += 2) line[i] -= (neighbours(line, i) + 2) >> 2;
  for (std::size_t i = 1; i < line.size(); i += 2) line[i] += neighbours(line, i) >> 1;
}

void lift(RealLine& line) {
  for (std::size_t step = 0; step < kWeights.size(); ++step) {
    for (std::size_t i = 1 - step % 2; i < line.size(); i += 2)
      line[i] += kWeights[step] * neighbours(line, i);
  }
  for (std::size_t i = 0; i < line.size(); ++i) line[i] *= i % 2 == 1 ? kScale : 1 / kScale;
}

void unlift(RealLine& line) {
  for (std::size_t i = 0; i < line.size(); ++i) line[i] /= i % 2 == 1 ? kScale : 1 / kScale;
  for (std::size_t step = kWeights.size(); step-- > 0;) {
    for (std::size_t i = 1 - step % 2; i < line.size(); i += 2)
      line[i] -= kWeights[step] * neighbours(line, i);
  }
}

/// Where the interleaved line's sample `i` goes when the bands are stored apart.
std::size_t band_position(std::size_t i, std::size_t length) { return i / 2 + (i % 2) * ((length + 1) / 2); }

template <class Sample>
void analyse(std::span<Sample> samples, std::size_t step, std::size_t length) {
  if (length < 2) return;
  Line<Sample> line(length);
  for (std::size_t i = 0; i < length; ++i) line[i] = samples[i * step];
  lift(line);
  for (std::size_t i = 0; i < length; ++i)
    samples[band_position(i, length) * step] = static_cast<Sample>(line[i]);
}

template <class Sample>
void synthesise(std::span<Sample> samples, std::size_t step, std::size_t length) {
  if (length < 2) return;
  Line<Sample> line(length);
  for (std::size_t i = 0; i < length; ++i) line[i] = samples[band_position(i, length) * step];
  unlift(line);
  for (std::size_t i = 0; i < length; ++i) samples[i * step] = static_cast<Sample>(line[i]);
}

template <class Sample>
void analyse_plane(std::span<Sample> plane, PlaneSize size, unsigned levels) {
  for (unsigned level = 0; level < levels; ++level) {
    const PlaneSize band = size.low_band(level);
    for (std::size_t x = 0; x < band.width; ++x) analyse(plane.subspan(x), size.width, band.height);
    for (std::size_t y = 0; y < band.height; ++y) analyse(plane.subspan(y * size.width), 1, band.width);
  }
}

template <class Sample>
void synthesise_plane(std::span<Sample> plane, PlaneSize size, unsigned levels) {
  for (unsigned level = levels; level-- > 0;) {
    const PlaneSize band = size.low_band(level);
    for (std::size_t y = 0; y < band.height; ++y) synthesise(plane.subspan(y * size.width), 1, band.width);
    for (std::size_t x = 0; x < band.width; ++x) synthesise(plane.subspan(x), size.width, band.height);
  }
}

}  // namespace

void forward_wavelet(std::span<std::int32_t> plane, PlaneSize size, unsigned levels) {
  analyse_plane(plane, size, levels);
}

void forward_wavelet(std::span<float> plane, PlaneSize size, unsigned levels) {
  analyse_plane(plane, size, levels);
}

void inverse_wavelet(std::span<std::int32_t> plane, PlaneSize size, unsigned levels) {
  synthesise_plane(plane, size, levels);
}

void inverse_wavelet(std::span<float> plane, PlaneSize size, unsigned levels) {
  synthesise_plane(plane, size, levels);
}

}  // namespace misfire::kernels::reference
