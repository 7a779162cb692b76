#include "code/resources.h"

#include <algorithm>

namespace misfire::fake {
namespace {

constexpr unsigned kResidentWarps =
    device_limit(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR) / kWarpThreads;
constexpr unsigned kResidentBlocks = device_limit(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR);
constexpr std::size_t kDefaultShared = device_limit(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
constexpr std::size_t kOptInShared = device_limit(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
constexpr std::size_t kReservedShared = device_limit(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK);
constexpr std::size_t kAllShared = device_limit(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
/// Shared memory is given to blocks in multiples of this.
constexpr std::size_t kSharedUnit = 128;
/// The sizes, in KiB, to which a multiprocessor can set the shared part of its cache.
constexpr std::size_t kCarveouts[] = {0, 8, 16, 32, 64, 100, 132, 164, 196, 228};

std::size_t left_of(std::size_t whole, std::size_t part) { return whole - std::min(whole, part); }

Settings settings_of(const Function& function) {
  Settings settings = function.settings;
  if (!function.kernel) return settings;
  const Settings& inherited = function.kernel->settings[function.device];
  const auto inherit = [](auto& own, const auto& other) {
    if (!own) own = other;
  };
  inherit(settings.dynamic_shared_bytes, inherited.dynamic_shared_bytes);
  inherit(settings.carveout_percent, inherited.carveout_percent);
  inherit(settings.cache, inherited.cache);
  for (std::size_t axis = 0; axis < settings.cluster.size(); ++axis)
    inherit(settings.cluster[axis], inherited.cluster[axis]);
  inherit(settings.allows_large_clusters, inherited.allows_large_clusters);
  inherit(settings.cluster_policy, inherited.cluster_policy);
  return settings;
}

std::size_t preferred_percent(const Settings& settings) {
  if (const int percent = settings.carveout_percent.value_or(-1); percent >= 0)
    return static_cast<std::size_t>(percent);
  if (settings.cache == CU_FUNC_CACHE_PREFER_L1) return 0;
  return settings.cache == CU_FUNC_CACHE_PREFER_EQUAL ? 50 : 100;
}

/// The smallest size that holds both the preferred share and one block.
std::size_t carveout(const Settings& settings, std::size_t block_bytes) {
  const std::size_t wanted = std::max(block_bytes, kAllShared * preferred_percent(settings) / 100);
  for (const std::size_t size : kCarveouts) {
    if (size << 10 >= wanted) return size << 10;
  }
  return kAllShared;
}

}  // namespace

Resources::Resources(ptx::Instance& instance, const Symbol& kernel, const Settings& chosen)
    : settings{chosen}, clusters{kernel.function->clusters} {
  if (const auto& code = instance.decode(kernel)) footprint = ptx::footprint_of(**code);
  if (const auto& bound = kernel.function->most_threads) {
    std::uint64_t threads = 1;
    for (const unsigned side : *bound) threads *= std::min(side, kMostThreads);
    most_threads = static_cast<unsigned>(std::min<std::uint64_t>(most_threads, threads));
  }
}

Resources::Resources(const Function& function)
    : Resources{*function.instance, function.symbol, settings_of(function)} {}

std::size_t Resources::most_dynamic_shared_bytes() const {
  if (settings.dynamic_shared_bytes) return static_cast<std::size_t>(*settings.dynamic_shared_bytes);
  // More static memory than the default allows counts as opting in.
  return footprint.shared_bytes > kDefaultShared ? opt_in_shared_bytes()
                                                 : kDefaultShared - footprint.shared_bytes;
}

std::size_t Resources::opt_in_shared_bytes() const { return left_of(kOptInShared, footprint.shared_bytes); }

unsigned Resources::resident_blocks(unsigned threads, std::size_t dynamic_shared_bytes) const {
  if (threads > kMostThreads || dynamic_shared_bytes > most_dynamic_shared_bytes()) return 0;
  const unsigned warps = (threads + kWarpThreads - 1) / kWarpThreads;
  const std::size_t shared =
      (footprint.shared_bytes + dynamic_shared_bytes + kReservedShared + kSharedUnit - 1) / kSharedUnit *
      kSharedUnit;
  return std::min(
      {kResidentBlocks, kResidentWarps / warps, static_cast<unsigned>(carveout(settings, shared) / shared)});
}

std::size_t Resources::dynamic_shared_bytes_for(unsigned blocks) const {
  const std::size_t share = kAllShared / blocks / kSharedUnit * kSharedUnit;
  return std::min(most_dynamic_shared_bytes(), left_of(share, footprint.shared_bytes));
}

}  // namespace misfire::fake
