// Where a process is dying.
#pragma once

#include <misfire/detail/frame.h>

#include <array>

namespace misfire::detail {

/// Plain data, so that a signal handler can fill one in a mapped file.
struct CrashStack {
  /// Looks for what `record` needs and could not find safely. Call it beforehand, under no lock.
  static void prepare() noexcept;

  /// Takes the calling thread's stack, from the frame that a signal interrupted if there is one. It does not
  /// allocate, since the heap may be what is broken.
  void record() noexcept;

  /// The program's own frames, innermost first. The bytes may have been written over.
  [[nodiscard]] std::vector<Frame> own_frames() const;

  struct Entry {
    /// Of the object, or of a source file if there is a line.
    std::array<char, 400> path;
    /// The name that sites give the object, or the function in the source file.
    std::array<char, 96> name;
    std::uint64_t offset;
    unsigned line;
  };

  /// Whether the program asked for its end with abort, assert, raise or kill, as opposed to the C library's
  /// finding the heap or the stack damaged.
  bool is_deliberate = false;
  std::size_t count = 0;
  std::array<Entry, 24> entries;
};

}  // namespace misfire::detail
