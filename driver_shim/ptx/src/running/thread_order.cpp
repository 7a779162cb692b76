#include "running/thread_order.h"

#include <algorithm>

namespace misfire::ptx {
namespace {

void learn_from(std::span<Moment> known, std::span<const Moment> other) noexcept {
  for (std::size_t index = 0; index < other.size(); ++index)
    known[index] = std::max(known[index], other[index]);
}

}  // namespace

ThreadOrder::ThreadOrder(unsigned warps) : known_(warps, Knowledge(warps + 1)), known_in_warp_(warps) {}

void ThreadOrder::meet(unsigned warp, Mask lanes, bool are_all, Moment now) {
  std::vector<OfLanes>& known = known_in_warp_[warp];
  if (are_all) {
    known_[warp][warp] = now;
    return known.clear();
  }
  known.resize(kLanes);
  OfLanes together{};
  for_each_lane(lanes, [&](unsigned lane) { learn_from(together, known[lane]); });
  for_each_lane(lanes, [&](unsigned lane) { together[lane] = now; });
  for_each_lane(lanes, [&](unsigned lane) { known[lane] = together; });
}

void ThreadOrder::arrive(unsigned warp, Gate gate, Moment now) {
  Knowledge& kept = gates_[gate];
  kept.resize(known_[warp].size());
  learn_from(kept, known_[warp]);
  kept[warp] = now;
}

void ThreadOrder::pass(unsigned warp, Gate gate) {
  if (const auto kept = gates_.find(gate); kept != gates_.end()) learn_from(known_[warp], kept->second);
}

void ThreadOrder::forget(Gate gate) { gates_[gate].clear(); }

Mask ThreadOrder::unordered(unsigned warp, unsigned lane, unsigned earlier, Mask lanes,
                            Moment then) const noexcept {
  if (known_[warp][earlier] >= then) return 0;
  if (earlier != warp) return lanes;
  lanes &= ~kLaneBits[lane];
  if (const std::vector<OfLanes>& known = known_in_warp_[warp]; !known.empty())
    lanes &= lanes_where<sizeof then>([&](unsigned other) { return known[lane][other] < then; });
  return lanes;
}

}  // namespace misfire::ptx
