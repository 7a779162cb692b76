#include <misfire/detail/processors.h>

#include <sched.h>

#include <algorithm>
#include <climits>
#include <fstream>

namespace misfire::detail {
namespace {

namespace fs = std::filesystem;

/// Version 2 has both numbers in one file. No limit is "max" there, and -1 in version 1.
std::optional<unsigned> quota_in(const fs::path& group) {
  long long quota = 0;
  long long period = 0;
  if (!(std::ifstream{group / "cpu.max"} >> quota >> period)) {
    std::ifstream{group / "cpu.cfs_quota_us"} >> quota;
    std::ifstream{group / "cpu.cfs_period_us"} >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<unsigned>(std::min<long long>((quota - 1) / period + 1, UINT_MAX));
}

}  // namespace

std::optional<unsigned> processor_quota(const fs::path& root) {
  std::optional<unsigned> tightest;
  std::ifstream groups{root / "proc/self/cgroup"};
  // Each line is "NUMBER:CONTROLLERS:PATH", with no controllers in version 2.
  for (std::string number, controllers, path; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, path);) {
    if (!controllers.empty() && (',' + controllers + ',').find(",cpu,") == std::string::npos) continue;
    // A container may see its own group as the root of the mount, and a limit may be on any group above.
    for (fs::path group = path;; group = group.parent_path()) {
      const auto quota = quota_in(root / "sys/fs/cgroup" / controllers / group.relative_path());
      if (quota && quota < tightest.value_or(UINT_MAX)) tightest = quota;
      if (!group.has_relative_path()) break;
    }
  }
  return tightest;
}

unsigned usable_processors() {
  cpu_set_t processors;
  const bool is_known = sched_getaffinity(0, sizeof processors, &processors) == 0;
  return std::min(is_known ? static_cast<unsigned>(CPU_COUNT(&processors)) : 1,
                  processor_quota("/").value_or(UINT_MAX));
}

}  // namespace misfire::detail
