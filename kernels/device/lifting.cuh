// One level of a lifted wavelet (ITU-T T.800, annex F), in one pass over both dimensions.
//
// A warp marches down a strip. It lifts along rows by shuffles, and down columns through a few rows that it
// keeps in registers. Warps share nothing: each reads again the few rows and columns around its strip.
//
// A `Filter` gives its `Sample`, its even number `kSteps` of lifting steps, the amount `lift(step, a, b)`
// that a step adds to the sample between a and b, and the `gain(direction, is_high)` of each band.
#pragma once

#include "level_rows.cuh"

namespace misfire::device {

template <class Filter, Direction kDirection>
class Lifting {
 public:
  using Sample = typename Filter::Sample;
  using Row = Quad<Sample>;

  static constexpr bool kForward = kDirection == Direction::forward;
  /// The parity of the samples that the first step changes.
  static constexpr int kFirstParity = kForward ? 1 : 0;

  /// Of the row that is `offset` below the top of a strip.
  __device__ static bool is_odd(int offset) { return (offset + kFirstParity) % 2 == 1; }

  /// Every lane of the warp must call this.
  __device__ static void along_row(Row& row) {
    Sample(&at)[kLaneColumns] = row.at;
    if (!kForward) scale_row(row);
    for (int step = 0; step < Filter::kSteps; ++step) {
      if ((step + kFirstParity) % 2 == 0) {
        apply(step, at[0], __shfl_up_sync(~0U, at[3], 1), at[1]);
        apply(step, at[2], at[1], at[3]);
      } else {
        apply(step, at[1], at[0], at[2]);
        apply(step, at[3], at[2], __shfl_down_sync(~0U, at[0], 1));
      }
    }
    if (kForward) scale_row(row);
  }

  /// Takes the next two rows, and gives in their place the finished rows from `Filter::kSteps` rows higher.
  __device__ void down_columns(Row& upper, Row& lower) {
    if (!kForward) scale_rows(upper, lower);
    for (int step = 0; step < Filter::kSteps; step += 2) {
      for (int i = 0; i < kLaneColumns; ++i) {
        apply(step, upper.at[i], held_[step + 1].at[i], lower.at[i]);
        apply(step + 1, held_[step + 1].at[i], held_[step].at[i], upper.at[i]);
      }
      exchange(upper, held_[step]);
      exchange(lower, held_[step + 1]);
    }
    if (kForward) scale_rows(upper, lower);
  }

 private:
  __device__ static void apply(int step, Sample& sample, Sample before, Sample after) {
    if (kForward) {
      sample += Filter::lift(step, before, after);
    } else {
      sample -= Filter::lift(Filter::kSteps - 1 - step, before, after);
    }
  }

  __device__ static void scale_row(Row& row) {
    for (int i = 0; i < kLaneColumns; ++i) row.at[i] *= Filter::gain(kDirection, i % 2 == 1);
  }

  __device__ static void scale_rows(Row& upper, Row& lower) {
    for (Sample& sample : upper.at) sample *= Filter::gain(kDirection, kFirstParity == 1);
    for (Sample& sample : lower.at) sample *= Filter::gain(kDirection, kFirstParity == 0);
  }

  __device__ static void exchange(Row& a, Row& b) {
    const Row first = a;
    a = b;
    b = first;
  }

  Row held_[Filter::kSteps]{};
};

/// The first of this lane's columns.
__device__ inline int lane_column() {
  const int thread = static_cast<int>(thread_index());
  return thread / 32 * kStripColumns + (thread % 32 - kHaloLanes) * kLaneColumns;
}

template <class Filter, Direction kDirection, class Input, class Output>
__device__ void march(const Input& input, const Output& output, const Level& level) {
  using Steps = Lifting<Filter, kDirection>;
  // The longer filter reads more rows around a strip, and needs more loads in flight to make up for that.
  constexpr int kRowsInFlight = 2 * Filter::kSteps;
  if (static_cast<int>(thread_index()) / 32 * kStripColumns >= level.width) return;
  const bool is_halo = threadIdx.x % 32 - kHaloLanes >= 32 - 2 * kHaloLanes;
  const int top = static_cast<int>(blockIdx.y) * level.strip_rows - Steps::kFirstParity;
  const int bottom = min(top + level.strip_rows, level.height);

  Steps steps;
#pragma unroll 1
  for (int y = top - Filter::kSteps; y < bottom + Filter::kSteps; y += kRowsInFlight) {
    // One branch around all the loads, so that none waits for another.
    typename Steps::Row rows[kRowsInFlight];
    RowIndex from[kRowsInFlight];
    for (int i = 0; i < kRowsInFlight; ++i) from[i] = {mirrored(y + i, level.height), Steps::is_odd(i)};
    if (input.is_wide()) {
      for (int i = 0; i < kRowsInFlight; ++i) rows[i] = input.load_wide(from[i]);
    } else {
      for (int i = 0; i < kRowsInFlight; ++i) rows[i] = input.load_narrow(from[i]);
    }

    // Rounding makes the order matter: the standard analyses columns first. A lone sample stays as it is.
    if (!Steps::kForward && level.width > 1) {
      for (auto& row : rows) Steps::along_row(row);
    }
    if (level.height > 1) {
      for (int i = 0; i < kRowsInFlight; i += 2) steps.down_columns(rows[i], rows[i + 1]);
    }
    if (Steps::kForward && level.width > 1) {
      for (auto& row : rows) Steps::along_row(row);
    }

#pragma unroll
    for (int i = 0; i < kRowsInFlight; ++i) {
      const int to = y + i - Filter::kSteps;
      if (!is_halo && to >= max(top, 0) && to < bottom) output.store({to, Steps::is_odd(i)}, rows[i]);
    }
  }
}

template <class Filter, class Sample>
__device__ void analyse_level(const Sample* samples, Sample* low, Sample* bands, const Level& level) {
  const int x = lane_column();
  march<Filter, Direction::forward>(SampleRows{samples, level, x}, BandRows{low, bands, level, x}, level);
}

template <class Filter, class Sample>
__device__ void synthesise_level(Sample* samples, const Sample* low, const Sample* bands,
                                 const Level& level) {
  const int x = lane_column();
  march<Filter, Direction::inverse>(BandRows{low, bands, level, x}, SampleRows{samples, level, x}, level);
}

}  // namespace misfire::device
