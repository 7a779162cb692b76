// The object behind an event handle.
#pragma once

#include "streams/shared_event.h"
#include "streams/stream.h"

namespace misfire::fake {

struct Event : std::enable_shared_from_this<Event> {
  void record(Point at) {
    if (shared) shared->announce(recordings + 1, at.reached());
    point = std::move(at);
    capture_id = 0;
    ++recordings;
  }
  [[nodiscard]] bool is_for_other_processes() const noexcept { return (flags & CU_EVENT_INTERPROCESS) != 0; }

  CUevent handle = nullptr;
  CUcontext context = nullptr;
  unsigned flags = CU_EVENT_DEFAULT;
  std::uint64_t recordings = 0;
  Point point;             ///< of the latest recording
  std::uint64_t time = 0;  ///< on the virtual clock, once `point` is reached
  /// Not 0 if a capturing stream made the latest recording, which then stands for that stream's `tips`.
  cuuint64_t capture_id = 0;
  std::vector<CUgraphNode> tips;
  /// Set once it has been exported, or if it was imported.
  std::shared_ptr<SharedEvent> shared;
  bool is_imported = false;
  /// The latest recording of another process that `point` has stood for, and the stream that waits for such.
  SharedEvent::Ticket adopted = SharedEvent::Ticket::none;
  std::shared_ptr<Stream> foreign_stream;
};

}  // namespace misfire::fake
