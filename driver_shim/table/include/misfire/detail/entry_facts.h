// What Misfire's own parts know about each entry point, besides `EntryInfo`.
//
// It all comes from driver_shim/table/generate. Code that needs a fact about calls adds it there, and does
// not match names.
#pragma once

#include <misfire/entry.h>

namespace misfire::detail {

/// What a program creates and has to release.
enum class ObjectKind : std::uint8_t {
  none,
  device_memory,
  pinned_memory,
  registered_memory,
  physical_memory,
  reserved_addresses,
  mapped_memory,
  ipc_memory,
  external_memory,
  external_semaphore,
  memory_pool,
  array,
  mipmapped_array,
  texture_object,
  texture_reference,
  surface_object,
  stream,
  event,
  module,
  library,
  linker,
  graph,
  executable_graph,
  context,
  green_context,
  primary_context_hold
};

/// As a message names it, such as "device memory" or "a stream".
[[nodiscard]] std::string_view noun_of(ObjectKind kind) noexcept;

/// Whether releasing it releases all that it owns.
[[nodiscard]] constexpr bool is_context(ObjectKind kind) noexcept {
  return kind == ObjectKind::context || kind == ObjectKind::primary_context_hold;
}

enum class ObjectRole : std::uint8_t { none, creates, releases };

/// What a call does to its thread's stack of contexts.
enum class StackEffect : std::uint8_t { none, push, pop, replace };

/// How a call stands to stream capture.
enum class CaptureRule : std::uint8_t {
  unsupported,       ///< a capturing stream refuses it, and otherwise it is allowed
  declined,          ///< as `unsupported`, but the capture stays valid
  captured,          ///< a capturing stream takes it
  unsafe,            ///< the capture modes forbid it; where they do not, a capturing stream takes it
  waits_for_stream,  ///< a capturing stream refuses it, and the modes forbid it on any other
  memory_node        ///< it adds a memory node to a capturing stream, and the modes forbid it on any other
};

struct EntryFacts {
  ObjectRole role;
  ObjectKind object;
  std::uint8_t object_parameter;  ///< the parameter that stands for the object
  StackEffect stack_effect;
  CaptureRule capture_rule;
  bool may_return_existing;  ///< what it creates may be an object that the program gave it earlier
  bool ends_object;          ///< it frees, destroys or unloads something, whether or not `role` tracks that
  bool records_event;
  bool probes_context;  ///< programs make it to find out whether a context is alive
  bool is_infallible;   ///< it looks in the driver's own tables, and does not fail for a correct caller
  bool describes_error;
  bool looks_up_symbol;
  bool begins_capture;
  bool ends_capture;
};

[[nodiscard]] const EntryFacts& facts_of(Entry entry) noexcept;

}  // namespace misfire::detail
