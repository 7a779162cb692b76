#include <misfire/detail/order.h>

#include <algorithm>

namespace misfire::hazards {

Lane Order::open(std::uint64_t group, std::optional<Lane> legacy) {
  auto spare = std::find_if(lanes_.begin(), lanes_.end(),
                            [&](const State& state) { return !state.is_open && is_known(state.latest); });
  if (spare == lanes_.end()) {
    host_.resize(lanes_.size() + 1);
    spare = lanes_.emplace(lanes_.end());
  }
  const auto lane = static_cast<Lane>(spare - lanes_.begin());
  // Its ticks go on from the old stream's, all of which the host knows of.
  spare->latest.lane_ = lane;
  spare->latest.others_.reset();
  *spare = {spare->latest, group, legacy};
  return lane;
}

void Order::join(Stamp::Clock& clock, const Stamp& stamp) {
  const auto own = static_cast<std::size_t>(stamp.lane_);
  const std::size_t others = stamp.others_ ? stamp.others_->size() : 0;
  if (clock.size() < std::max(own + 1, others)) clock.resize(std::max(own + 1, others));
  for (std::size_t index = 0; index < others; ++index)
    clock[index] = std::max(clock[index], (*stamp.others_)[index]);
  clock[own] = std::max(clock[own], stamp.tick_);
}

void Order::follow(Lane lane, const Stamp& earlier) {
  Stamp& latest = state_of(lane).latest;
  if (latest.covers(earlier)) return;
  Stamp::Clock clock = latest.others_ ? *latest.others_ : Stamp::Clock{};
  join(clock, earlier);
  latest.others_ = std::make_shared<const Stamp::Clock>(std::move(clock));
}

void Order::follow_group(Lane lane, std::uint64_t group) {
  for (const State& state : lanes_) {
    if (state.group == group) follow(lane, state.latest);
  }
}

const Stamp& Order::submit(Lane lane, bool is_legacy) {
  State& state = state_of(lane);
  Stamp& latest = state.latest;
  if (state.host_changes != host_changes_) {
    bool has_news = false;
    for (std::size_t index = 0; index < host_.size(); ++index)
      has_news |= host_[index] > latest.tick_of(static_cast<Lane>(index));
    if (has_news) {
      Stamp::Clock clock = host_;
      join(clock, latest);
      latest.others_ = std::make_shared<const Stamp::Clock>(std::move(clock));
    }
    state.host_changes = host_changes_;
  }
  if (state.legacy) follow(lane, this->latest(*state.legacy));
  for (std::size_t index = 0; is_legacy && index < lanes_.size(); ++index) {
    if (lanes_[index].legacy == lane) follow(lane, lanes_[index].latest);
  }
  ++latest.tick_;
  return latest;
}

void Order::learn(const Stamp& finished) {
  if (is_known(finished)) return;
  join(host_, finished);
  ++host_changes_;
}

void Order::learn_lane(Lane lane, bool is_legacy) {
  learn(latest(lane));
  for (std::size_t index = 0; is_legacy && index < lanes_.size(); ++index) {
    if (lanes_[index].legacy == lane) learn(lanes_[index].latest);
  }
}

void Order::learn_group(std::optional<std::uint64_t> group) {
  for (const State& state : lanes_) {
    if (!group || state.group == *group) learn(state.latest);
  }
}

Stamp Order::now() {
  Stamp stamp;
  stamp.tick_ = ++host_.front();
  stamp.others_ = std::make_shared<const Stamp::Clock>(host_);
  ++host_changes_;
  return stamp;
}

}  // namespace misfire::hazards
