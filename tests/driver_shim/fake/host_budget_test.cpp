#include "memory/host_budget.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace misfire {
namespace {

/// Made-up files of a machine with 16 GiB, of which 10 are available.
class HostBudget : public testing::Test {
 protected:
  static constexpr std::uint64_t kMiB = std::uint64_t{1} << 20;

  HostBudget() { put("proc/meminfo", "MemTotal: 16777216 kB\nMemFree: 4 kB\nMemAvailable: 10485760 kB\n"); }
  ~HostBudget() override { std::filesystem::remove_all(root_); }

  void put(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((root_ / name).parent_path());
    std::ofstream{root_ / name} << text;
  }
  void put(const std::string& name, std::uint64_t mebibytes) const {
    put(name, std::to_string(mebibytes * kMiB));
  }
  [[nodiscard]] std::uint64_t spare_mebibytes() const { return fake::host_room(root_).spare / kMiB; }

 private:
  std::filesystem::path root_ = testing::TempDir() + "misfire-host-" + std::to_string(getpid());
};

TEST_F(HostBudget, LeavesTheMachineAMargin) { EXPECT_EQ(spare_mebibytes(), 10240 - 512); }

TEST_F(HostBudget, KeepsToTheTightestEnclosingCgroupButCountsNoCachedFiles) {
  put("proc/self/cgroup", "0::/runner/job\n");
  put("sys/fs/cgroup/runner/job/memory.max", "max\n");
  put("sys/fs/cgroup/runner/memory.max", 2048);
  put("sys/fs/cgroup/runner/memory.current", 1000);
  put("sys/fs/cgroup/runner/memory.stat", "anon 5\ninactive_file " + std::to_string(300 * kMiB));
  EXPECT_EQ(spare_mebibytes(), 2048 - 256 - 700);
}

TEST_F(HostBudget, FindsTheOlderKindOfCgroupFromInsideAContainer) {
  put("proc/self/cgroup", "5:cpu:/\n4:memory:/docker/abc\n");
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", 1024);
  put("sys/fs/cgroup/memory/memory.usage_in_bytes", 1000);
  EXPECT_EQ(spare_mebibytes(), 0);
}

}  // namespace
}  // namespace misfire
