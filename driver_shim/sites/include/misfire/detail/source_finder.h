// Finds the functions and source lines of frames, from symbols and debug information. It uses no network.
#pragma once

#include <misfire/detail/frame.h>

#include <memory>

namespace misfire::detail {

/// Any part may be missing.
struct SourcePlace {
  std::string function;
  std::string file;
  unsigned line = 0;
  /// If the function was inlined: its caller, that one's caller, and so on.
  std::vector<SourcePlace> inlined_into;

  friend bool operator==(const SourcePlace&, const SourcePlace&) = default;
};

/// Such as "send (upload.cpp:41)". A place with no line gives its file as it is.
[[nodiscard]] std::string to_string(const SourcePlace& place);

/// The place and then those that it was inlined into, each by itself.
[[nodiscard]] inline std::vector<SourcePlace> flattened(SourcePlace place) {
  std::vector<SourcePlace> places = std::move(place.inlined_into);
  places.insert(places.begin(), {std::move(place.function), std::move(place.file), place.line});
  return places;
}

/// It reads each file once, and only when asked about it. In a build without elfutils it knows nothing of
/// machine code. Not thread-safe.
class SourceFinder {
 public:
  SourceFinder();
  ~SourceFinder();

  [[nodiscard]] SourcePlace place_of(const Frame& frame);

  /// Whether the frame is in code of Misfire's, or of a sanitizer's, that has been linked into the program.
  /// This goes by the symbols, which is far quicker than debug information. A stripped file has none of it.
  [[nodiscard]] bool is_linked_glue(const Frame& frame);

 private:
  struct Files;
  std::unique_ptr<Files> files_;
};

}  // namespace misfire::detail
