#include "launch/processors.h"

#include "base/files.h"
#include "base/temporary_folder.h"

#include <gtest/gtest.h>

#include <map>

namespace misfire::cli {
namespace {

/// `files` are in /sys/fs/cgroup.
std::optional<unsigned> quota_with(const std::string& groups,
                                   const std::map<std::string, std::string>& files) {
  const TemporaryFolder root;
  std::filesystem::create_directories(root.path() / "proc/self");
  write_file(root.path() / "proc/self/cgroup", groups);
  for (const auto& [name, text] : files) {
    const std::filesystem::path path = root.path() / "sys/fs/cgroup" / name;
    std::filesystem::create_directories(path.parent_path());
    write_file(path, text);
  }
  return processor_quota(root.path());
}

TEST(ProcessorQuota, IsRoundedUp) {
  EXPECT_EQ(quota_with("0::/\n", {{"cpu.max", "150000 100000\n"}}), 2U);
  EXPECT_EQ(quota_with("0::/\n", {{"cpu.max", "max 100000\n"}}), std::nullopt);
}

TEST(ProcessorQuota, IsTheTightestOfTheGroupsAbove) {
  EXPECT_EQ(quota_with("0::/pod/job\n",
                       {{"pod/cpu.max", "300000 100000\n"}, {"pod/job/cpu.max", "800000 100000\n"}}),
            3U);
}

TEST(ProcessorQuota, IsReadFromVersionOneAsAContainerSeesIt) {
  const auto with_quota = [](const char* quota) {
    return quota_with(
        "5:memory:/docker/1\n4:cpu,cpuacct:/docker/1\n",
        {{"cpu,cpuacct/cpu.cfs_quota_us", quota}, {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"}});
  };
  EXPECT_EQ(with_quota("400000\n"), 4U);
  EXPECT_EQ(with_quota("-1\n"), std::nullopt);
}

}  // namespace
}  // namespace misfire::cli
