// A vector clock that is cheap to copy and to change, however many lanes there are.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

namespace misfire::hazards {

/// A stream's place in every clock.
enum class Lane : std::uint32_t { host = 0 };

/// A tick for each lane, 0 at first. It is a tree whose nodes never change, so clocks share all that they
/// agree on, and a join looks only at the rest.
class Clock {
 public:
  [[nodiscard]] std::uint64_t tick_of(Lane lane) const noexcept;
  /// Each keeps the later of two ticks.
  void raise(Lane lane, std::uint64_t tick);
  void join(const Clock& other) { join(other, {}); }
  /// This has already been joined with `included`, so it looks only at where the other differs from that.
  void join(const Clock& other, const Clock& included);

 private:
  static constexpr unsigned kDigitBits = 3;
  static constexpr std::size_t kWidth = std::size_t{1} << kDigitBits;
  /// A `Leaf` at height 0, and a `Branch` above. Null stands for zeros.
  using Node = std::shared_ptr<const void>;
  using Leaf = std::array<std::uint64_t, kWidth>;
  using Branch = std::array<Node, kWidth>;

  [[nodiscard]] static std::size_t digit_of(Lane lane, unsigned height) noexcept {
    return (static_cast<std::size_t>(lane) >> height * kDigitBits) % kWidth;
  }
  [[nodiscard]] bool has_place_for(Lane lane) const noexcept {
    return static_cast<std::uint64_t>(lane) >> (height_ + 1) * kDigitBits == 0;
  }
  void grow();
  [[nodiscard]] static Node with_tick(const Node& node, unsigned height, Lane lane, std::uint64_t tick);
  /// The second is no higher than the first. `included` is null, or as high as the second. Gives one of the
  /// two where it can.
  [[nodiscard]] static Node joined(const Node& first, unsigned height, const Node& second,
                                   unsigned second_height, const Node& included);

  Node root_;
  unsigned height_ = 0;
};

}  // namespace misfire::hazards
