// Asks the device whether work has finished, for when no wait of the runtime's has shown it. Nothing here
// blocks.
#pragma once

#include <misfire/runtime/context.h>

#include <vector>

#include "progress.h"

namespace misfire::detail {

/// Brings the context's Progress up to date for `use`. If the work is unfinished, a marker is left behind it,
/// so that a later query can tell although the stream is never idle. A stream whose handle may be gone is
/// asked about as a part of the whole context.
///
/// Gives false if no question could be put: a stream is being captured, or the driver is too old.
[[nodiscard]] Result<bool> query_device(const Context& context, const Use& use);

/// Uses to ask about, with one for each stream.
class QueryList {
 public:
  explicit QueryList(std::pmr::memory_resource* memory) noexcept : uses_{memory} {}

  /// Throws std::bad_alloc.
  void add(const Use& use);
  [[nodiscard]] Status ask(const Context& context) const;

 private:
  std::pmr::vector<Use> uses_;
};

}  // namespace misfire::detail
