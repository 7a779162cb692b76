// Remembers the ways up the stack that have been unwound, since unwinding one frame costs as much as checking
// ten.
#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>

#include "unwinding.h"

namespace misfire::detail {

/// A tree of stacks. Each node says where the next return address lay, and has a child for each value that
/// was found there. If the same values lie in the same places again, it is the same stack. Not thread-safe.
template <class Value>
class KnownPaths {
 public:
  /// Where a walk starts: the place of the first return address, and the site that the caller named.
  struct Start {
    std::uintptr_t slot;
    const void* site;
    unsigned line;
  };

  [[nodiscard]] const Value* find(const Start& start) noexcept {
    Node* node = node_for(key_of(start));
    while (node != nullptr && node->next_slot != 0) {
      const std::uintptr_t address = read_slot(node->next_slot);
      if (node->latest_child == nullptr || address != node->latest_address) {
        node->latest_address = address;
        node->latest_child = node_for({reinterpret_cast<std::uintptr_t>(node), address, 0});
      }
      node = node->latest_child;
    }
    return node == nullptr ? nullptr : node->value;
  }

  /// Adds nothing unless each return address lies just below its frame, as on x86-64 outside a signal
  /// handler.
  void add(const Start& start, std::span<const RawFrame> frames, const Value* value) {
    for (const RawFrame& frame : frames) {
      if (frame.was_interrupted || read_slot(slot_of(frame)) != frame.address) return;
    }
    if (nodes_.size() > kMostNodes) clear();
    Node* node = &nodes_[key_of(start)];
    for (const RawFrame& frame : frames) {
      // A frame whose size varies can move the next one, and then the earlier ways from here are not tried.
      node->next_slot = slot_of(frame);
      node = &nodes_[{reinterpret_cast<std::uintptr_t>(node), frame.address, 0}];
    }
    *node = {0, value};
  }

  void clear() noexcept { nodes_.clear(); }

 private:
  static constexpr std::size_t kMostNodes = std::size_t{1} << 18;

  struct Key {
    std::uintptr_t parent;
    std::uintptr_t value;
    unsigned line;

    friend bool operator==(const Key&, const Key&) = default;
  };
  struct Hash {
    std::size_t operator()(const Key& key) const noexcept { return key.parent * 31 + key.value + key.line; }
  };
  struct Node {
    std::uintptr_t next_slot = 0;
    const Value* value = nullptr;
    /// The outer frames seldom change, and this spares them the look-up.
    std::uintptr_t latest_address = 0;
    Node* latest_child = nullptr;
  };

  Node* node_for(const Key& key) noexcept {
    const auto found = nodes_.find(key);
    return found == nodes_.end() ? nullptr : &found->second;
  }

  static Key key_of(const Start& start) noexcept {
    return {start.slot, reinterpret_cast<std::uintptr_t>(start.site), start.line};
  }
  static std::uintptr_t slot_of(const RawFrame& frame) noexcept {
    return frame.stack_pointer - sizeof frame.address;
  }
  __attribute__((no_sanitize("address", "thread"))) static std::uintptr_t read_slot(
      std::uintptr_t slot) noexcept {
    return *reinterpret_cast<const std::uintptr_t*>(slot);
  }

  std::unordered_map<Key, Node, Hash> nodes_;
};

}  // namespace misfire::detail
