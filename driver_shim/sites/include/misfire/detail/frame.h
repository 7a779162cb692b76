// One frame of a call stack, and which frames are the program's own.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace misfire::detail {

/// Either a return address in machine code or, if it has a line, a position in source text.
struct Frame {
  [[nodiscard]] static Frame in_object(std::string_view object_name, std::string path, std::uint64_t offset);
  [[nodiscard]] static Frame in_source(std::string path, unsigned line, std::string function);

  /// As `site=` takes it: "libcodec.so.1+0x2f10" or "upload.py:41".
  std::string name;
  /// Of the program or library, or of the source file. Empty for generated code.
  std::string path;
  /// From the object's lowest mapping.
  std::uint64_t offset = 0;
  unsigned line = 0;
  /// For machine code, only if the object exports it, and not demangled.
  std::string function;
};

/// A call stack by its frames' names, as plain data that can cross to another process.
struct Site {
  /// The innermost frame, if it is not the program's own: the runtime's, or that of foreign-call glue.
  std::string via;
  /// The program's own, innermost first.
  std::vector<std::string> frames;
  /// Such as "stack-1f0c2a9be417". It is the same in every run of one build, and `site=` takes it.
  std::string id;
  /// Whether it is in an exit handler, or in the destructor of a static object.
  bool is_exiting = false;

  [[nodiscard]] std::string innermost() const { return frames.empty() ? via : frames.front(); }
  [[nodiscard]] std::vector<std::string> callers() const {
    return {frames.begin() + (frames.empty() ? 0 : 1), frames.end()};
  }
};

inline constexpr std::string_view kStackIdPrefix = "stack-";

/// A site keeps this many frames of machine code, and then as many of Python.
inline constexpr std::size_t kSiteDepth = 16;

/// Whether a library only carries calls: the C and C++ libraries, sanitizers, libffi, ctypes, cffi, the
/// driver.
[[nodiscard]] bool is_glue_library(std::string_view file_name) noexcept;

/// Whether a source file is a header of Misfire's, or belongs to its runtime or its kernels.
[[nodiscard]] bool is_misfire_source(std::string_view path) noexcept;

/// Whether a source file came with the system or with an installed package.
[[nodiscard]] bool is_installed_source(std::string_view path) noexcept;

}  // namespace misfire::detail
