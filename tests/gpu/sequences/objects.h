// What a sequence knows about its objects: enough to keep its calls safe and its answers repeatable. Where it
// is unsure, it assumes that work is unfinished and unordered.
#pragma once

#include "transcript.h"

#include <bitset>
#include <memory>
#include <optional>

namespace misfire::sequences {

/// A set of the pieces of work that a sequence has queued, with one bit for each.
using WorkSet = std::bitset<256>;

[[nodiscard]] inline bool covers(const WorkSet& set, const WorkSet& subset) { return (subset & ~set).none(); }

struct Capture {
  bool is_open = true;
  bool is_invalidated = false;
};

struct Context;

struct Object {
  Value handle;
  Context* context = nullptr;
  bool is_alive = true;
};

struct Stream : Object {
  [[nodiscard]] bool is_capturing() const { return capture && capture->is_open; }

  /// Whether it takes turns with the legacy stream.
  bool is_blocking = true;
  /// What is over before its next piece of work starts.
  WorkSet follows;
  std::shared_ptr<Capture> capture;
  bool began_capture = false;
};

struct Context {
  Value handle;
  Value store;
  Value nothing;
  Stream* legacy = nullptr;
  Stream* per_thread = nullptr;
  /// Work that belongs to the whole context, and to none of its streams.
  WorkSet own_work;
};

struct Event : Object {
  WorkSet follows;
  std::shared_ptr<Capture> capture;
  /// A graph may record it at any launch, so it must stay alive and what it stands for is unknown.
  bool is_in_graph = false;
};

enum class MemoryKind : std::uint8_t { device, pinned, managed, pooled };

/// A real driver rounds an allocation up to 512 bytes, so a call that runs a little past one stays in it.
inline constexpr unsigned kBufferBytes = 64;

struct Buffer : Object {
  MemoryKind kind = MemoryKind::device;
  /// The work that has touched it.
  WorkSet users;
  /// Whether its bytes are the same in every legal order of the work.
  bool is_determined = false;
  bool was_copied = false;
  /// A graph may touch it at any launch, so it must stay alive.
  bool is_in_graph = false;
  /// The nodes that touch it, and the stream of the capture if one chain of captured nodes has them all.
  unsigned node_count = 0;
  std::optional<std::pair<const Stream*, const Capture*>> chain;
};

struct Pool : Object {
  bool has_served = false;
};

struct Node {
  Value handle;
  CUgraphNodeType type;
};

struct Graph : Object {
  std::vector<Node> nodes;
};

struct Executable : Object {
  /// The graph that it was made from.
  Graph* source = nullptr;
};

}  // namespace misfire::sequences
