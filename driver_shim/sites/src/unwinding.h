// The return addresses of the calling thread, from the compiler's own unwinder. It needs no frame pointers.
#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace misfire::detail {

struct RawFrame {
  /// A return address. For a frame that a signal interrupted it is made to look like one.
  std::uintptr_t address = 0;
  /// The frame's stack pointer at that call.
  std::uintptr_t stack_pointer = 0;
  bool was_interrupted = false;
};

/// Allocates nothing, so a signal handler may make one.
class RawStack {
 public:
  /// Starts in the constructor itself.
  RawStack() noexcept;

  [[nodiscard]] std::span<const RawFrame> frames() const noexcept { return {frames_.data(), size_}; }
  /// Whether the last frame is the outermost that can be found.
  [[nodiscard]] bool is_whole() const noexcept { return size_ < frames_.size(); }

 private:
  /// Room for a site's frames, and for an unoptimised runtime and its layers inside them.
  std::array<RawFrame, 96> frames_;
  std::size_t size_ = 0;
};

/// Where a return address lies. It takes the dynamic linker's lock, and allocates nothing.
struct LoadedCode {
  explicit LoadedCode(std::uintptr_t return_address) noexcept;

  /// Null for generated code. The program has the name that it was started with.
  const char* object = nullptr;
  const void* base = nullptr;
  bool is_in_program = false;
  std::uint64_t offset = 0;
  /// Empty unless the function is exported.
  const char* function = "";
};

}  // namespace misfire::detail
