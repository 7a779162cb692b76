// What the processes that have one event know of each other's recordings.
#pragma once

#include "memory/shared_file.h"

#include <map>

namespace misfire::fake {

/// One process's view. A recording has a number there, and a `Ticket` that all processes understand.
class SharedEvent {
 public:
  /// A count of the recordings so far, with the id of the process that made the last.
  enum class Ticket : std::uint64_t { none };

  /// Throws std::system_error.
  [[nodiscard]] static SharedFile create_file();
  /// Throws std::bad_alloc.
  explicit SharedEvent(SharedFile file);
  SharedEvent(const SharedEvent&) = delete;
  SharedEvent& operator=(const SharedEvent&) = delete;
  ~SharedEvent();

  [[nodiscard]] const SharedFile& file() const noexcept { return file_; }

  /// This process has recorded the event.
  void announce(std::uint64_t recording, bool is_complete);
  /// The recording has been reached, or a fault has dropped it.
  void complete(std::uint64_t recording) noexcept;

  /// The latest recording, unless it was announced here.
  [[nodiscard]] Ticket latest_foreign() const noexcept;
  /// Also true if its process has ended, since nothing else would end a wait for it.
  [[nodiscard]] bool is_complete(Ticket ticket) const;

 private:
  struct Page;
  void mark_complete(Ticket ticket) noexcept;

  SharedFile file_;
  Page* page_;
  Ticket latest_own_ = Ticket::none;
  std::map<std::uint64_t, Ticket> unfinished_;
};

}  // namespace misfire::fake
