// What the wavelet kernels and their launcher agree on.
#pragma once

namespace misfire::device {

enum class Direction : bool { forward, inverse };

/// A lane holds four neighbouring columns. The outermost lanes of a warp only feed their neighbours.
inline constexpr int kLaneColumns = 4;
inline constexpr int kHaloLanes = 1;
inline constexpr int kStripColumns = (32 - 2 * kHaloLanes) * kLaneColumns;

/// One level: a plane of samples on one side, and its four bands on the other. Strides count samples.
struct Level {
  int width;
  int height;
  /// Of the low band, which has a buffer of its own between levels.
  int low_stride;
  /// Of the Mallat layout that holds the other three bands.
  int bands_stride;
  /// How many rows one warp produces. Even.
  int strip_rows;
};

}  // namespace misfire::device
