#include <misfire/detail/clock.h>

#include <algorithm>

namespace misfire::hazards {
namespace {

/// Of a node that is not null.
template <class Content>
const Content& content_of(const std::shared_ptr<const void>& node) noexcept {
  return *static_cast<const Content*>(node.get());
}

}  // namespace

std::uint64_t Clock::tick_of(Lane lane) const noexcept {
  if (!has_place_for(lane)) return 0;
  const Node* node = &root_;
  for (unsigned height = height_; height > 0 && *node; --height)
    node = &content_of<Branch>(*node)[digit_of(lane, height)];
  return *node ? content_of<Leaf>(*node)[digit_of(lane, 0)] : 0;
}

void Clock::grow() {
  if (root_) root_ = std::make_shared<const Branch>(Branch{root_});
  ++height_;
}

void Clock::raise(Lane lane, std::uint64_t tick) {
  if (tick_of(lane) >= tick) return;
  while (!has_place_for(lane)) grow();
  root_ = with_tick(root_, height_, lane, tick);
}

Clock::Node Clock::with_tick(const Node& node, unsigned height, Lane lane, std::uint64_t tick) {
  if (height == 0) {
    Leaf leaf = node ? content_of<Leaf>(node) : Leaf{};
    leaf[digit_of(lane, 0)] = tick;
    return std::make_shared<const Leaf>(leaf);
  }
  Branch branch = node ? content_of<Branch>(node) : Branch{};
  Node& child = branch[digit_of(lane, height)];
  child = with_tick(child, height - 1, lane, tick);
  return std::make_shared<const Branch>(std::move(branch));
}

void Clock::join(const Clock& other, const Clock& included) {
  while (height_ < other.height_) grow();
  root_ = joined(root_, height_, other.root_, other.height_,
                 included.height_ == other.height_ ? included.root_ : Node{});
}

Clock::Node Clock::joined(const Node& first, unsigned height, const Node& second, unsigned second_height,
                          const Node& included) {
  if (!second || first == second || second == included) return first;
  if (!first && height == second_height) return second;
  if (height == 0) {
    Leaf leaf = content_of<Leaf>(first);
    const auto& other = content_of<Leaf>(second);
    for (std::size_t index = 0; index < kWidth; ++index) leaf[index] = std::max(leaf[index], other[index]);
    if (leaf == other) return second;
    return leaf == content_of<Leaf>(first) ? first : std::make_shared<const Leaf>(leaf);
  }
  Branch branch = first ? content_of<Branch>(first) : Branch{};
  if (height > second_height) {
    branch[0] = joined(branch[0], height - 1, second, second_height, included);
  } else {
    const auto& other = content_of<Branch>(second);
    const Node none;
    for (std::size_t index = 0; index < kWidth; ++index)
      branch[index] = joined(branch[index], height - 1, other[index], height - 1,
                             included ? content_of<Branch>(included)[index] : none);
    if (branch == other) return second;
  }
  return first && branch == content_of<Branch>(first) ? first
                                                      : std::make_shared<const Branch>(std::move(branch));
}

}  // namespace misfire::hazards
