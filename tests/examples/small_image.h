#pragma once

#include "wavelet/pgm.h"

namespace wavelet {

constexpr unsigned kLevels = 2;

/// Odd in both directions, and with no two neighbours alike.
inline Image small_image() {
  Image image{{9, 5}};
  for (std::int32_t index = 0; index < 45; ++index) image.samples.push_back(index * index * 7 % 251);
  return image;
}

}  // namespace wavelet
