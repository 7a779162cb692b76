// The frames of CPython that are running on the calling thread.
//
// A driver call mostly comes with the interpreter's lock released, and taking that lock could deadlock a
// program that holds a lock of its own. So this reads the thread's frames where they lie. They cannot change
// meanwhile, since their thread is in the call. Nothing here allocates.
#pragma once

#include <misfire/detail/frame.h>

#include <array>
#include <span>

namespace misfire::detail {

struct PythonFrame {
  const void* code = nullptr;
  /// In bytes, from the start of the code.
  int position = 0;
  const void* file = nullptr;
  const void* function = nullptr;
};

using PythonFrames = std::array<PythonFrame, kSiteDepth>;

class Python {
 public:
  /// Looks for an interpreter in the process, unless one has been found. It takes the dynamic linker's lock.
  static const Python* find() noexcept;
  /// Null if none has been found yet, or if it is one whose layout is not known: CPython 3.8 to 3.14, with
  /// the global lock, are.
  [[nodiscard]] static const Python* found() noexcept;

  /// Fills `room`, innermost first, and gives the part that it filled.
  [[nodiscard]] std::span<const PythonFrame> frames(PythonFrames& room) const noexcept;
  /// At least 1.
  [[nodiscard]] unsigned line_of(const PythonFrame& frame) const noexcept;
  /// Writes a frame's file or function as UTF-8 with a NUL. Of a text that is too long, the end is kept.
  void copy_text(const void* text, std::span<char> to) const noexcept;

  /// The lowest address of the program or library that is the interpreter.
  [[nodiscard]] const void* base() const noexcept { return base_; }

 private:
  struct Layout;

  Python() = default;
  [[nodiscard]] bool connect() noexcept;

  const Layout* layout_ = nullptr;
  const void* base_ = nullptr;
  const void* (*this_thread_)() = nullptr;
  int (*line_at_)(const void* code, int position) = nullptr;
  std::ptrdiff_t (*length_of_)(const void* text) = nullptr;
  char32_t (*character_at_)(const void* text, std::ptrdiff_t index) = nullptr;
};

}  // namespace misfire::detail
