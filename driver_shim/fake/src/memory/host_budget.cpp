#include "memory/host_budget.h"

#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <optional>
#include <string>

namespace misfire::fake {
namespace {

/// How much may be claimed between two looks at the system. Other processes take memory meanwhile.
constexpr std::uint64_t kClaimsBetweenLooks = std::uint64_t{32} << 20;
constexpr std::uint64_t kWidestMargin = std::uint64_t{512} << 20;
constexpr std::uint64_t kKibibyte = 1024;

/// The number after a word of the file, or with no label the number that the file starts with.
std::optional<std::uint64_t> figure_in_file(const std::string& path, std::string_view label = {}) {
  std::ifstream file{path};
  std::string word;
  while (word != label && file >> word) continue;
  std::uint64_t figure = 0;
  return file >> figure ? std::optional{figure} : std::nullopt;
}

void keep_under(HostRoom& room, std::uint64_t limit, std::uint64_t used) {
  const std::uint64_t usable = limit - std::min(limit / 8, kWidestMargin);
  room = {std::min(room.most, usable), std::min(room.spare, usable - std::min(usable, used))};
}

void keep_to_machine(HostRoom& room, const std::string& root) {
  const auto total = figure_in_file(root + "/proc/meminfo", "MemTotal:");
  const auto available = figure_in_file(root + "/proc/meminfo", "MemAvailable:");
  if (!total || !available) return;
  keep_under(room, *total * kKibibyte, (*total - std::min(*total, *available)) * kKibibyte);
}

/// Linux does not enforce this limit, so the fake does.
void keep_to_resident_limit(HostRoom& room) {
  rlimit limit{};
  if (getrlimit(RLIMIT_RSS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return;
  keep_under(room, limit.rlim_cur, figure_in_file("/proc/self/status", "VmRSS:").value_or(0) * kKibibyte);
}

/// The names that one version of cgroups uses.
struct CgroupFiles {
  const char* folder;
  const char* limit;
  const char* usage;
  /// In memory.stat: cached files, which count as usage but give way.
  const char* caches[2];
};

constexpr CgroupFiles kCgroupV1{"/sys/fs/cgroup/memory",
                                "/memory.limit_in_bytes",
                                "/memory.usage_in_bytes",
                                {"total_inactive_file", "total_active_file"}};
constexpr CgroupFiles kCgroupV2{
    "/sys/fs/cgroup", "/memory.max", "/memory.current", {"inactive_file", "active_file"}};

/// A container may see its own group as the root, and then has no folders for the path below it.
void keep_to_cgroup(HostRoom& room, const std::string& root, const CgroupFiles& files, std::string path) {
  for (;; path.erase(path.rfind('/'))) {
    const std::string folder = (root + files.folder).append(path);
    if (const auto limit = figure_in_file(folder + files.limit)) {
      std::uint64_t used = figure_in_file(folder + files.usage).value_or(0);
      for (const char* cache : files.caches)
        used -= std::min(used, figure_in_file(folder + "/memory.stat", cache).value_or(0));
      keep_under(room, *limit, used);
    }
    if (!path.starts_with('/')) return;
  }
}

/// Each line is "number:controllers:path", and version 2 names no controllers.
void keep_to_cgroups(HostRoom& room, const std::string& root) {
  std::ifstream groups{root + "/proc/self/cgroup"};
  for (std::string number, controllers, path; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, path);) {
    if (controllers.empty() || controllers.find("memory") != std::string::npos)
      keep_to_cgroup(room, root, controllers.empty() ? kCgroupV2 : kCgroupV1, path);
  }
}

}  // namespace

const char* HostMemoryExhausted::what() const noexcept {
  return "the host has too little memory left to hold what the program puts in the fake's; lower the setting "
         "device-memory (FakeOptions::device_memory) so that the program sees a device that the host can "
         "hold";
}

HostRoom host_room(const std::string& root) {
  HostRoom room;
  keep_to_machine(room, root);
  keep_to_cgroups(room, root);
  keep_to_resident_limit(room);
  return room;
}

void claim_host_memory(std::uint64_t bytes) {
  // All the fakes of a process share one host.
  static std::atomic<std::uint64_t> since_last_look{0};
  if (since_last_look.fetch_add(bytes, std::memory_order_relaxed) + bytes <= kClaimsBetweenLooks) return;
  if (host_room().spare < std::max(bytes, kClaimsBetweenLooks)) throw HostMemoryExhausted{};
  since_last_look.store(0, std::memory_order_relaxed);
}

}  // namespace misfire::fake
