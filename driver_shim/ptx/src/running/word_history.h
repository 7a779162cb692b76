// The accesses to words of memory that a later one could still race with.
#pragma once

#include "running/thread_order.h"

#include <utility>

namespace misfire::ptx {

/// An access by some lanes of one warp to some bytes of one word.
struct Touch {
  enum class Kind : std::uint8_t {
    read,
    write,
    /// A store of the value that was there.
    echo,
    /// An atomic that adds or counts.
    sum,
    /// Any other atomic, or a volatile store. Programs look at such words with plain loads on purpose.
    signal
  };

  [[nodiscard]] bool is_atomic() const noexcept { return kind >= Kind::sum; }

  const Instruction* instruction;
  Moment moment;
  std::uint32_t cluster;
  Mask lanes;
  std::uint16_t warp;
  std::uint8_t bytes;  ///< a bit for each
  Kind kind;
  std::uint32_t next = 0;
};

/// Keeps a short list for each word, whose start the caller holds. 0 is the empty list.
class WordHistories {
 public:
  static constexpr std::size_t kWordBytes = 4;
  using List = std::uint32_t;

  /// Adds one lane's access, unless it races with an earlier one, which is then the result.
  /// `unordered(earlier)` gives the lanes of an earlier access that do not come before it.
  template <class Unordered>
  [[nodiscard]] std::optional<Touch> add(List& list, Touch touch, Unordered unordered);

  [[nodiscard]] std::size_t size() const noexcept { return touches_.size(); }

 private:
  using Kind = Touch::Kind;

  [[nodiscard]] static constexpr bool can_race(Kind a, Kind b) noexcept {
    if (a == Kind::write || b == Kind::write) return b != Kind::echo;
    return (a == Kind::sum && b == Kind::read) || (b == Kind::sum && a < Kind::sum);
  }
  [[nodiscard]] static bool are_of_one_warp(const Touch& a, const Touch& b) noexcept {
    return a.warp == b.warp && a.cluster == b.cluster;
  }

  /// A plain store is a signal if its lane has used the word as a lock, which it now gives up. A sum is one
  /// if the code peeks at the word first, to see whether it is worth making.
  template <class Unordered>
  [[nodiscard]] bool is_signal(List list, const Touch& touch, Unordered unordered) const {
    if (touch.kind != Kind::write && touch.kind != Kind::sum) return false;
    for (; list != 0; list = touches_[list].next) {
      const Touch& earlier = touches_[list];
      if (touch.kind == Kind::write
              ? earlier.kind == Kind::signal && are_of_one_warp(earlier, touch) &&
                    (earlier.lanes & touch.lanes) != 0
              : earlier.kind == Kind::read && earlier.instruction->line < touch.instruction->line &&
                    (earlier.moment == touch.moment || earlier.cluster != touch.cluster ||
                     unordered(earlier) != 0))
        return true;
    }
    return false;
  }

  void push(List& list, Touch touch) {
    touch.next = list;
    if (spare_ == 0) {
      list = static_cast<List>(touches_.size());
      touches_.push_back(touch);
    } else {
      list = std::exchange(spare_, touches_[spare_].next);
      touches_[list] = touch;
    }
  }

  std::vector<Touch> touches_ = std::vector<Touch>(1);
  List spare_ = 0;
};

template <class Unordered>
std::optional<Touch> WordHistories::add(List& list, Touch touch, Unordered unordered) {
  if (is_signal(list, touch, unordered)) touch.kind = Kind::signal;
  // Whatever races with this access also races with one of two like it from other warps.
  const Touch* witness = nullptr;
  bool is_needed = true;
  for (List* link = &list; *link != 0;) {
    Touch& earlier = touches_[*link];
    if (earlier.moment == touch.moment && earlier.instruction == touch.instruction &&
        earlier.kind == touch.kind && touch.kind != Kind::write && earlier.bytes == touch.bytes &&
        are_of_one_warp(earlier, touch)) {
      earlier.lanes |= touch.lanes;
      is_needed = false;
    } else if ((earlier.bytes & touch.bytes) != 0) {
      const Mask others = unordered(earlier);
      if (others != 0 && can_race(earlier.kind, touch.kind)) {
        earlier.lanes = others;
        return earlier;
      }
      const bool covers = (earlier.bytes & ~touch.bytes) == 0;
      // Threads that agree on a value may all read it.
      if (others != 0 && earlier.kind == Kind::write && covers) earlier.kind = Kind::echo;
      if (covers && (touch.kind == Kind::write || touch.kind == earlier.kind)) earlier.lanes = others;
      if (others != 0 && earlier.kind == touch.kind && (touch.bytes & ~earlier.bytes) == 0 &&
          !are_of_one_warp(earlier, touch)) {
        is_needed &= witness == nullptr || are_of_one_warp(*witness, earlier);
        witness = &earlier;
      }
    }
    if (earlier.lanes == 0) {
      *link = std::exchange(earlier.next, std::exchange(spare_, *link));
    } else {
      link = &earlier.next;
    }
  }
  if (is_needed) push(list, touch);
  return std::nullopt;
}

}  // namespace misfire::ptx
