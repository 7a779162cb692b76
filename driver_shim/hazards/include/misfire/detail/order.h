// Happens-before order among streams and the host, as vector clocks.
#pragma once

#include <misfire/detail/clock.h>

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <vector>

namespace misfire::hazards {

/// A moment on one lane, with all that is known to come before it. Copies are cheap.
class Stamp {
 public:
  /// Whether the other comes before this, or is the same. The default stamp comes before everything.
  [[nodiscard]] bool covers(const Stamp& other) const noexcept { return tick_of(other.lane_) >= other.tick_; }
  [[nodiscard]] bool is_ordered_with(const Stamp& other) const noexcept {
    return covers(other) || other.covers(*this);
  }

 private:
  friend class Order;

  [[nodiscard]] std::uint64_t tick_of(Lane lane) const noexcept {
    return lane == lane_ ? tick_ : others_.tick_of(lane);
  }

  Lane lane_ = Lane::host;
  std::uint64_t tick_ = 0;
  Clock others_;
  /// It has taken in the host's clock as that was after so many changes.
  std::uint64_t host_changes_ = 0;
};

/// The host has one clock for all its threads, whose locks cannot be seen. Not thread-safe.
class Order {
 public:
  /// Streams with the same `group` can be waited for together. One with a `legacy` lane takes turns with
  /// that. A new stream takes over the lane of one whose end the host has seen.
  [[nodiscard]] Lane open(std::uint64_t group, std::optional<Lane> legacy);
  void close(Lane lane) noexcept;

  /// What is submitted to the lane from now on comes after this.
  void follow(Lane lane, const Stamp& earlier);
  void follow_group(Lane lane, std::uint64_t group);
  /// A new operation.
  const Stamp& submit(Lane lane);
  [[nodiscard]] const Stamp& latest(Lane lane) const noexcept {
    return lanes_[static_cast<std::size_t>(lane)].latest;
  }

  // Work that waits for a flag in memory finds out whom it follows only as it runs. By then, it and the work
  // behind it have their stamps.
  /// All that comes after `reader`, and that itself, also comes after `writer`. A lane's readers come in
  /// order.
  void add_late_edge(const Stamp& writer, const Stamp& reader);
  /// Adds to the stamp what late edges put before it.
  void widen(Stamp& stamp) const {
    if (!late_edges_.empty()) widen(stamp.others_, stamp);
  }
  /// For when no work is queued.
  void drop_known_late_edges() noexcept;

  // A wait has succeeded.
  void learn(const Stamp& finished);
  void learn_lane(Lane lane);
  /// With no group, all of them.
  void learn_group(std::optional<std::uint64_t> group);

  /// A new moment of the host.
  [[nodiscard]] Stamp now();
  [[nodiscard]] bool is_known(const Stamp& stamp) const noexcept {
    return host_.tick_of(stamp.lane_) >= stamp.tick_;
  }

 private:
  struct State {
    Stamp latest;
    std::uint64_t group = 0;
    std::optional<Lane> legacy;
    /// For a legacy lane: those that take turns with it, and have had an operation since its latest.
    std::set<Lane> followers;
    /// The clock that it last followed, unless it has had an operation since.
    std::optional<Clock> followed;
    /// For a closed lane: the next in the ring of those.
    Lane next_closed = Lane::host;
  };

  [[nodiscard]] State& state_of(Lane lane) noexcept { return lanes_[static_cast<std::size_t>(lane)]; }
  static void join(Clock& clock, const Stamp& stamp);
  void widen(Clock& clock, const Stamp& stamp) const;
  [[nodiscard]] std::optional<Lane> take_spare() noexcept;

  /// The host's place is taken, but not used.
  std::deque<State> lanes_{1};
  /// The one that was closed last, or else the host's.
  Lane last_closed_ = Lane::host;
  /// For each group, the lanes that have had an operation since the group was last waited for.
  std::map<std::uint64_t, std::set<Lane>> active_;
  /// For each reader's lane and tick, all the writers up to there.
  std::map<Lane, std::map<std::uint64_t, Clock>> late_edges_;
  Clock host_;
  std::uint64_t host_changes_ = 1;
};

}  // namespace misfire::hazards
