// The release of Misfire that these headers belong to. The build takes its version from here.
#pragma once

// NOLINTBEGIN(modernize-macro-to-enum): they are for #if
#define MISFIRE_VERSION_MAJOR 0
#define MISFIRE_VERSION_MINOR 2
#define MISFIRE_VERSION_PATCH 0
// NOLINTEND(modernize-macro-to-enum)

/// One number that grows with each release, for `#if`: 0.1.0 is 100, and 1.2.3 would be 10203. Release 0.1
/// has no such header, so there the macro is undefined and counts as 0.
#define MISFIRE_VERSION (MISFIRE_VERSION_MAJOR * 10000 + MISFIRE_VERSION_MINOR * 100 + MISFIRE_VERSION_PATCH)

#define MISFIRE_DETAIL_QUOTED(number) #number
#define MISFIRE_DETAIL_DOTTED(a, b, c) \
  MISFIRE_DETAIL_QUOTED(a) "." MISFIRE_DETAIL_QUOTED(b) "." MISFIRE_DETAIL_QUOTED(c)

/// A string literal, such as "0.1.0".
#define MISFIRE_VERSION_STRING \
  MISFIRE_DETAIL_DOTTED(MISFIRE_VERSION_MAJOR, MISFIRE_VERSION_MINOR, MISFIRE_VERSION_PATCH)
