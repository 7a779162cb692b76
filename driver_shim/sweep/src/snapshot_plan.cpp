#include "snapshot_plan.h"

#include <algorithm>

namespace misfire::detail {
namespace {

using std::chrono::milliseconds;
using std::chrono::nanoseconds;

/// Each is a stopped process, which keeps its memory.
constexpr std::size_t kMostSnapshots = 8;
/// Below this, a fork is hardly quicker than what it skips.
constexpr milliseconds kLeastSkipped{5};

}  // namespace

std::vector<Moment> plan_snapshots(std::vector<Moment> faults, Moment first_call, nanoseconds length) {
  std::ranges::sort(faults, {}, &Moment::call);
  std::vector<Moment> chosen;
  const auto gain_of = [&](const Moment& moment) {
    const auto next = std::ranges::upper_bound(chosen, moment.call, {}, &Moment::call);
    const nanoseconds skipped =
        moment.time - (next == chosen.begin() ? nanoseconds{0} : std::prev(next)->time);
    const auto last_user =
        next == chosen.end() ? faults.end() : std::ranges::lower_bound(faults, next->call, {}, &Moment::call);
    const auto users = last_user - std::ranges::lower_bound(faults, moment.call, {}, &Moment::call);
    // It has to be reached once, and two runs without a fault go on from it.
    return skipped < kLeastSkipped ? nanoseconds{0} : skipped * (users - 1) - 2 * (length - moment.time);
  };

  if (gain_of(first_call).count() > 0) chosen.push_back(first_call);
  while (chosen.size() < kMostSnapshots && !faults.empty()) {
    const Moment best = std::ranges::max(faults, {}, gain_of);
    if (gain_of(best).count() <= 0) break;
    chosen.insert(std::ranges::upper_bound(chosen, best.call, {}, &Moment::call), best);
  }
  return chosen;
}

}  // namespace misfire::detail
