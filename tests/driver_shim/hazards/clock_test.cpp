#include <gtest/gtest.h>
#include <misfire/detail/clock.h>

#include <map>
#include <random>

namespace misfire::hazards {
namespace {

TEST(Clock, AgreesWithAMapOfTicks) {
  struct Pair {
    Clock clock;
    std::map<Lane, std::uint64_t> ticks;
  };
  std::mt19937 random{1};
  const auto any_lane = [&] {
    return static_cast<Lane>(random() >> (random() % 8 == 0 ? 0 : 20 + random() % 12));
  };
  std::vector<Pair> pairs(8);
  // A copy, since it may be the one that is changed.
  const auto any_pair = [&] { return pairs[random() % pairs.size()]; };
  for (int step = 0; step < 3000; ++step) {
    Pair& pair = pairs[random() % pairs.size()];
    const auto raise = [&](Lane lane, std::uint64_t tick) {
      pair.ticks[lane] = std::max(pair.ticks[lane], tick);
    };
    if (const auto choice = random() % 16; choice == 0) {
      pair = {};
    } else if (choice < 4) {
      const Pair other = any_pair();
      pair.clock.join(other.clock);
      for (const auto& [lane, tick] : other.ticks) raise(lane, tick);
    } else if (choice < 6) {
      const Pair first = any_pair();
      const Pair second = any_pair();
      pair.clock.join(first.clock);
      pair.clock.join(second.clock, first.clock);
      for (const auto& [lane, tick] : first.ticks) raise(lane, tick);
      for (const auto& [lane, tick] : second.ticks) raise(lane, tick);
    } else {
      const Lane lane = any_lane();
      const std::uint64_t tick = random() % 100;
      pair.clock.raise(lane, tick);
      raise(lane, tick);
    }
    raise(any_lane(), 0);
    for (const auto& [lane, tick] : pair.ticks)
      ASSERT_EQ(pair.clock.tick_of(lane), tick) << "at step " << step;
  }
}

}  // namespace
}  // namespace misfire::hazards
