// The settings and the diagnostics of pools.
#pragma once

#include <array>
#include <cstddef>
#include <limits>

namespace misfire {

/// Which idle buffer serves a request.
enum class PoolMatch : unsigned char {
  best_fit,   ///< the smallest idle buffer that is large enough
  first_fit,  ///< the one that has been idle the longest
  exact_size
};

/// The defaults are the general pool's. Over a limit, the buffers that have been idle the longest are freed.
struct PoolOptions {
  static constexpr std::size_t kUnlimited = std::numeric_limits<std::size_t>::max();

  PoolMatch match = PoolMatch::best_fit;
  /// A reused buffer may be larger than the request by this share of the request, or by 512 bytes.
  unsigned max_waste_percent = 100;
  std::size_t max_idle_bytes = std::size_t{512} << 20;
  std::size_t max_idle_buffers = 128;
  /// How many different sizes the idle buffers may have.
  std::size_t max_idle_sizes = 64;
  /// A larger buffer is freed and not kept, which counts as an eviction.
  std::size_t max_buffer_bytes = kUnlimited;

  /// For work that asks for the same few sizes again and again.
  [[nodiscard]] static constexpr PoolOptions scratch() noexcept {
    return {.match = PoolMatch::exact_size,
            .max_idle_bytes = std::size_t{256} << 20,
            .max_idle_buffers = kUnlimited,
            .max_idle_sizes = kUnlimited,
            .max_buffer_bytes = std::size_t{128} << 20};
  }

  /// For pinned memory, which is scarce.
  [[nodiscard]] static constexpr PoolOptions staging() noexcept {
    return {.max_idle_bytes = std::size_t{64} << 20, .max_idle_buffers = 8};
  }
};

/// A pool's counts at one moment.
struct PoolStats {
  std::size_t retained_buffers = 0;  ///< idle, and ready for reuse
  std::size_t retained_bytes = 0;
  std::size_t high_water_bytes = 0;  ///< the most that `retained_bytes` has been
  std::size_t hits = 0;              ///< takes that reused a buffer
  std::size_t misses = 0;            ///< takes that found none to reuse
  std::size_t evictions = 0;         ///< buffers freed because of a limit
  std::size_t deferred_buffers = 0;  ///< returned, and waiting for a hold or for their stream
  std::size_t holds = 0;             ///< live and abandoned
  std::size_t deferred_bytes = 0;    ///< in the deferred buffers
  std::size_t abandoned_holds = 0;   ///< those of the holds that will never end

  /// Leaves out `deferred_bytes` and `abandoned_holds`, which only add detail to the two counts before them,
  /// so that a comparison need not spell them out.
  friend bool operator==(const PoolStats& a, const PoolStats& b) noexcept {
    const auto compared = [](const PoolStats& stats) {
      return std::array{stats.retained_buffers, stats.retained_bytes, stats.high_water_bytes, stats.hits,
                        stats.misses,           stats.evictions,      stats.deferred_buffers, stats.holds};
    };
    return compared(a) == compared(b);
  }
};

}  // namespace misfire
