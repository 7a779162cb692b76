#include <misfire/detail/order.h>

#include <algorithm>
#include <utility>

namespace misfire::hazards {

/// Looks at two at most, and sends one that is still in use to the back.
std::optional<Lane> Order::take_spare() noexcept {
  for (int tries = 0; tries < 2 && last_closed_ != Lane::host; ++tries) {
    const Lane oldest = state_of(last_closed_).next_closed;
    if (is_known(latest(oldest))) {
      state_of(last_closed_).next_closed = state_of(oldest).next_closed;
      if (oldest == last_closed_) last_closed_ = Lane::host;
      return oldest;
    }
    last_closed_ = oldest;
  }
  return std::nullopt;
}

Lane Order::open(std::uint64_t group, std::optional<Lane> legacy) {
  const std::optional<Lane> spare = take_spare();
  if (!spare) lanes_.emplace_back();
  const Lane lane = spare.value_or(static_cast<Lane>(lanes_.size() - 1));
  State& state = state_of(lane);
  if (state.legacy) state_of(*state.legacy).followers.erase(lane);
  if (const auto old = active_.find(state.group); old != active_.end()) old->second.erase(lane);
  // Its ticks go on from the old stream's, all of which the host knows of.
  state.latest.lane_ = lane;
  state.latest.others_ = {};
  state.latest.host_changes_ = 0;
  state = {state.latest, group, legacy};
  return lane;
}

void Order::close(Lane lane) noexcept {
  state_of(lane).next_closed =
      last_closed_ == Lane::host ? lane : std::exchange(state_of(last_closed_).next_closed, lane);
  last_closed_ = lane;
}

void Order::join(Clock& clock, const Stamp& stamp) {
  clock.join(stamp.others_);
  clock.raise(stamp.lane_, stamp.tick_);
}

/// When many lanes fork or join, their clocks are large and nearly the same. None of those is walked whole.
void Order::follow(Lane lane, const Stamp& earlier) {
  State& state = state_of(lane);
  Stamp& latest = state.latest;
  if (latest.covers(earlier)) return;
  if (!state.followed && earlier.covers(latest)) {
    latest.others_ = earlier.others_;
  } else {
    latest.others_.join(earlier.others_, state.followed.value_or(Clock{}));
  }
  latest.others_.raise(earlier.lane_, earlier.tick_);
  latest.host_changes_ = std::max(latest.host_changes_, earlier.host_changes_);
  state.followed = earlier.others_;
}

void Order::follow_group(Lane lane, std::uint64_t group) {
  for (const Lane other : active_[group]) follow(lane, latest(other));
}

const Stamp& Order::submit(Lane lane) {
  State& state = state_of(lane);
  active_[state.group].insert(lane);
  if (state.legacy) {
    follow(lane, latest(*state.legacy));
    state_of(*state.legacy).followers.insert(lane);
  }
  for (const Lane follower : state.followers) follow(lane, latest(follower));
  state.followers.clear();
  state.followed.reset();
  // This comes last, since following may replace the lane's clock.
  if (state.latest.host_changes_ != host_changes_) {
    state.latest.others_.join(host_);
    state.latest.host_changes_ = host_changes_;
  }
  ++state.latest.tick_;
  return state.latest;
}

void Order::add_late_edge(const Stamp& writer, const Stamp& reader) {
  std::map<std::uint64_t, Clock>& edges = late_edges_[reader.lane_];
  Clock writers = edges.empty() ? Clock{} : edges.rbegin()->second;
  join(writers, writer);
  widen(writers, writer);
  if (is_known(reader)) {
    host_.join(writers);
    ++host_changes_;
  }
  edges[reader.tick_] = std::move(writers);
}

void Order::widen(Clock& clock, const Stamp& stamp) const {
  for (const auto& [lane, edges] : late_edges_) {
    const auto later = edges.upper_bound(stamp.tick_of(lane));
    if (later != edges.begin()) clock.join(std::prev(later)->second);
  }
}

void Order::drop_known_late_edges() noexcept {
  std::erase_if(late_edges_, [&](const auto& item) {
    return item.second.empty() || host_.tick_of(item.first) >= item.second.rbegin()->first;
  });
}

void Order::learn(const Stamp& finished) {
  if (is_known(finished)) return;
  join(host_, finished);
  widen(host_, finished);
  ++host_changes_;
}

void Order::learn_lane(Lane lane) {
  State& state = state_of(lane);
  learn(state.latest);
  for (const Lane follower : state.followers) learn(latest(follower));
  state.followers.clear();
}

void Order::learn_group(std::optional<std::uint64_t> group) {
  for (auto each = group ? active_.lower_bound(*group) : active_.begin();
       each != active_.end() && each->first == group.value_or(each->first); each = active_.erase(each)) {
    for (const Lane lane : each->second) learn(latest(lane));
  }
}

Stamp Order::now() {
  Stamp stamp;
  stamp.tick_ = host_.tick_of(Lane::host) + 1;
  host_.raise(Lane::host, stamp.tick_);
  stamp.others_ = host_;
  ++host_changes_;
  return stamp;
}

}  // namespace misfire::hazards
