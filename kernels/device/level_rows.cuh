// A lane's four columns of a level, on either side of the transform.
//
// Loads outside the plane are mirrored into it. Lifting keeps a mirrored signal mirrored, so the arithmetic
// needs no cases for the edges.
#pragma once

#include <type_traits>

#include "level.h"
#include "vector.cuh"

namespace misfire::device {

__device__ inline int mirrored(int index, int length) {
  if (static_cast<unsigned>(index) < static_cast<unsigned>(length)) return index;
  const int period = max(2 * length - 2, 1);
  const int phase = abs(index) % period;
  return min(phase, period - phase);
}

/// A row of the plane. Its parity is kept apart because the compiler knows it.
struct RowIndex {
  int y;
  bool is_odd;
};

/// Where an interleaved position lies when the low band comes first and the high band after it.
__device__ inline int band_position(int index, int length) {
  return (index >> 1) + (index & 1) * ((length + 1) >> 1);
}

/// The side of the samples. `T` is const if they are the input.
template <class T>
class SampleRows {
 public:
  using Row = Quad<std::remove_const_t<T>>;

  __device__ SampleRows(T* samples, const Level& level, int x)
      : samples_{samples},
        width_{level.width},
        x_{x},
        is_wide_{x >= 0 && x + kLaneColumns <= width_ && width_ % 4 == 0 && is_aligned_for<4>(samples)} {
    for (int i = 0; i < kLaneColumns; ++i) columns_[i] = mirrored(x + i, width_);
  }

  __device__ bool is_wide() const { return is_wide_; }
  __device__ Row load_wide(RowIndex y) const { return load_vector<4>(row(y) + x_); }

  __device__ Row load_narrow(RowIndex y) const {
    Row values;
    for (int i = 0; i < kLaneColumns; ++i) values.at[i] = row(y)[columns_[i]];
    return values;
  }

  __device__ void store(RowIndex y, const Row& values) const {
    if (is_wide_) return store_vector<4>(row(y) + x_, values);
    for (int i = 0; i < kLaneColumns; ++i) {
      if (x_ + i < width_) row(y)[x_ + i] = values.at[i];
    }
  }

 private:
  __device__ T* row(RowIndex index) const { return samples_ + std::int64_t{index.y} * width_; }

  T* samples_;
  int width_;
  int x_;
  bool is_wide_;
  int columns_[kLaneColumns];
};

/// The side of the bands, seen as if they were interleaved.
template <class T>
class BandRows {
 public:
  using Row = Quad<std::remove_const_t<T>>;

  __device__ BandRows(T* low, T* bands, const Level& level, int x)
      : low_{low},
        bands_{bands},
        odd_rows_{bands +
                  std::int64_t{band_position(min(1, level.height - 1), level.height)} * level.bands_stride},
        level_{level},
        x_{x},
        is_wide_{x >= 0 && x + kLaneColumns <= level.width && is_aligned_for<2>(low) &&
                 is_aligned_for<2>(bands) &&
                 (level.low_stride | level.bands_stride | band_position(1, level.width)) % 2 == 0} {
    for (int i = 0; i < kLaneColumns; ++i) {
      columns_[i] = band_position(mirrored(x + i, level.width), level.width);
    }
  }

  __device__ bool is_wide() const { return is_wide_; }

  __device__ Row load_wide(RowIndex y) const {
    const auto evens = load_vector<2>(row(y, 0) + columns_[0]);
    const auto odds = load_vector<2>(row(y, 1) + columns_[1]);
    return {evens.at[0], odds.at[0], evens.at[1], odds.at[1]};
  }

  __device__ Row load_narrow(RowIndex y) const {
    Row values;
    for (int i = 0; i < kLaneColumns; ++i) values.at[i] = row(y, i)[columns_[i]];
    return values;
  }

  __device__ void store(RowIndex y, const Row& values) const {
    if (is_wide_) {
      store_vector<2>(row(y, 0) + columns_[0], {values.at[0], values.at[2]});
      store_vector<2>(row(y, 1) + columns_[1], {values.at[1], values.at[3]});
      return;
    }
    for (int i = 0; i < kLaneColumns; ++i) {
      if (x_ + i < level_.width) row(y, i)[columns_[i]] = values.at[i];
    }
  }

 private:
  __device__ T* row(RowIndex index, int column) const {
    const std::int64_t pair = index.y >> 1;
    if (index.is_odd) return odd_rows_ + pair * level_.bands_stride;
    return column % 2 == 1 ? bands_ + pair * level_.bands_stride : low_ + pair * level_.low_stride;
  }

  T* low_;
  T* bands_;
  /// A plane of one row has none. What is read in their place is not used.
  T* odd_rows_;
  Level level_;
  int x_;
  bool is_wide_;
  int columns_[kLaneColumns];
};

}  // namespace misfire::device
