// What a kernel takes of a multiprocessor, and how many of its blocks fit on one.
#pragma once

#include "base/device_facts.h"
#include "code/module.h"

namespace misfire::fake {

inline constexpr unsigned kWarpThreads = device_limit(CU_DEVICE_ATTRIBUTE_WARP_SIZE);
inline constexpr unsigned kMostThreads = device_limit(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
inline constexpr unsigned kMultiprocessors = device_limit(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);

[[nodiscard]] inline bool is_known(CUfunc_cache preference) noexcept {
  return static_cast<unsigned>(preference) <= CU_FUNC_CACHE_PREFER_EQUAL;
}

struct Resources {
  /// Only a compiler knows the number. This is the most that never limits occupancy.
  static constexpr int kRegisters = 32;

  /// Decodes the kernel. One that cannot be decoded counts as having no shared or local memory.
  Resources(ptx::Instance& instance, const Symbol& kernel, const Settings& chosen);
  explicit Resources(const Function& function);

  [[nodiscard]] std::size_t most_dynamic_shared_bytes() const;
  /// How far `most_dynamic_shared_bytes` can be raised.
  [[nodiscard]] std::size_t opt_in_shared_bytes() const;

  /// On one multiprocessor. `threads` is not zero.
  [[nodiscard]] unsigned resident_blocks(unsigned threads, std::size_t dynamic_shared_bytes) const;
  /// The most that each of so many blocks can have on one multiprocessor. `blocks` is not zero.
  [[nodiscard]] std::size_t dynamic_shared_bytes_for(unsigned blocks) const;

  ptx::Footprint footprint;
  unsigned most_threads = kMostThreads;
  Settings settings;
  ptx::Function::Clusters clusters;
};

}  // namespace misfire::fake
