#include "snapshot_plan.h"

#include <gmock/gmock.h>

namespace misfire::detail {
namespace {

using std::chrono::milliseconds;
using testing::ElementsAre;

/// Each call has one fault, and the run ends with the last.
std::vector<std::uint64_t> snapshots_for(const std::vector<int>& times) {
  std::vector<Moment> faults;
  faults.reserve(times.size());
  for (const int time : times) faults.push_back({.call = faults.size() + 1, .time = milliseconds{time}});
  std::vector<std::uint64_t> calls;
  for (const Moment& moment : plan_snapshots(faults, faults.front(), faults.back().time))
    calls.push_back(moment.call);
  return calls;
}

TEST(SnapshotPlan, HasOneAfterEachSlowPhaseThatSeveralFaultsFollow) {
  EXPECT_THAT(snapshots_for({100, 100, 101, 101, 200, 200, 201, 202}), ElementsAre(1, 5));
  EXPECT_THAT(snapshots_for({0, 0, 1, 100, 100, 101}), ElementsAre(4));
}

TEST(SnapshotPlan, HasNoneThatWouldCostMoreThanItSaves) {
  EXPECT_THAT(snapshots_for({1, 1, 2, 2, 3}), ElementsAre());
  EXPECT_THAT(snapshots_for({10, 11, 1000}), ElementsAre());
}

TEST(SnapshotPlan, HasAtMostEight) {
  std::vector<int> times(2000);
  for (std::size_t call = 0; call < times.size(); ++call)
    times[call] = static_cast<int>(call / 100 + 1) * 1000;
  EXPECT_EQ(snapshots_for(times).size(), 8U);
}

}  // namespace
}  // namespace misfire::detail
