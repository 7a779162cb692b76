// What stands in for source_finder.cpp where elfutils is missing.
#include <misfire/detail/source_finder.h>

namespace misfire::detail {

struct SourceFinder::Files {};

SourceFinder::SourceFinder() = default;
SourceFinder::~SourceFinder() = default;

SourcePlace SourceFinder::place_of(const Frame& frame) {
  return frame.line != 0 ? SourcePlace{frame.function, frame.path, frame.line} : SourcePlace{};
}

bool SourceFinder::is_linked_glue(const Frame& /*frame*/) { return false; }

}  // namespace misfire::detail
