#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

namespace misfire::kernels {

/// Integers take JPEG 2000's reversible path, and floats its irreversible one.
template <class T>
concept CodecSample = std::same_as<T, std::int32_t> || std::same_as<T, float>;

/// The most rows or columns. It keeps launch grids within CUDA's limits.
inline constexpr unsigned kMaxSide = 524280;

/// The size of a plane of samples, stored row after row with no padding.
struct PlaneSize {
  unsigned width = 0;
  unsigned height = 0;

  [[nodiscard]] constexpr std::size_t samples() const noexcept { return std::size_t{width} * height; }

  /// The size of the low band after that many levels of a wavelet transform.
  [[nodiscard]] constexpr PlaneSize low_band(unsigned levels) const noexcept {
    PlaneSize band = *this;
    for (; levels > 0 && band.samples() > 1; --levels) {
      band = {band.width - band.width / 2, band.height - band.height / 2};
    }
    return band;
  }

  friend bool operator==(const PlaneSize&, const PlaneSize&) = default;
};

}  // namespace misfire::kernels
