#include <misfire/detail/processors.h>

#include <gtest/gtest.h>

#include <fstream>
#include <map>

namespace misfire::detail {
namespace {

/// `files` are in /sys/fs/cgroup.
std::optional<unsigned> quota_with(const std::string& groups,
                                   const std::map<std::string, std::string>& files) {
  const std::filesystem::path root = testing::TempDir() + "misfire-groups-" + std::to_string(getpid());
  const auto write = [&](const std::string& name, const std::string& text) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream{root / name} << text;
  };
  write("proc/self/cgroup", groups);
  for (const auto& [name, text] : files) write("sys/fs/cgroup/" + name, text);
  const std::optional<unsigned> quota = processor_quota(root);
  std::filesystem::remove_all(root);
  return quota;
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
}  // namespace misfire::detail
