// Happens-before order among streams and the host, as vector clocks.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

namespace misfire::hazards {

/// A stream's place in every clock. A new stream takes over the lane of one whose end the host has seen, so
/// clocks grow with the streams that are alive, and not with all that ever were.
enum class Lane : std::uint32_t { host = 0 };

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
  using Clock = std::vector<std::uint64_t>;

  [[nodiscard]] std::uint64_t tick_of(Lane lane) const noexcept {
    const auto index = static_cast<std::size_t>(lane);
    return lane == lane_ ? tick_ : others_ && index < others_->size() ? (*others_)[index] : 0;
  }

  Lane lane_ = Lane::host;
  std::uint64_t tick_ = 0;
  /// Shared by a stream's operations until it learns something new.
  std::shared_ptr<const Clock> others_;
};

/// The host has one clock for all its threads, whose locks cannot be seen. Not thread-safe.
class Order {
 public:
  /// Streams with the same `group` can be waited for together. One with a `legacy` lane takes turns with
  /// that.
  [[nodiscard]] Lane open(std::uint64_t group, std::optional<Lane> legacy);
  void close(Lane lane) noexcept { state_of(lane).is_open = false; }

  /// What is submitted to the lane from now on comes after this.
  void follow(Lane lane, const Stamp& earlier);
  void follow_group(Lane lane, std::uint64_t group);
  /// A new operation. `is_legacy` says that other lanes may take turns with this one.
  const Stamp& submit(Lane lane, bool is_legacy);
  [[nodiscard]] const Stamp& latest(Lane lane) const noexcept {
    return lanes_[static_cast<std::size_t>(lane)].latest;
  }

  // A wait has succeeded.
  void learn(const Stamp& finished);
  void learn_lane(Lane lane, bool is_legacy);
  /// With no group, all of them.
  void learn_group(std::optional<std::uint64_t> group);

  /// A new moment of the host.
  [[nodiscard]] Stamp now();
  [[nodiscard]] bool is_known(const Stamp& stamp) const noexcept {
    return host_[static_cast<std::size_t>(stamp.lane_)] >= stamp.tick_;
  }

 private:
  struct State {
    Stamp latest;
    std::uint64_t group = 0;
    std::optional<Lane> legacy;
    bool is_open = true;
    /// The value of `host_changes_` when it last took in the host's clock.
    std::uint64_t host_changes = 0;
  };

  [[nodiscard]] State& state_of(Lane lane) noexcept { return lanes_[static_cast<std::size_t>(lane)]; }
  static void join(Stamp::Clock& clock, const Stamp& stamp);

  /// The host's place is taken, but not used.
  std::vector<State> lanes_{1};
  Stamp::Clock host_{0};
  std::uint64_t host_changes_ = 1;
};

}  // namespace misfire::hazards
