// Names for call sites that stay the same from one run to the next. Safe to use from any thread.
#pragma once

#include <misfire/call.h>

#include <string>

namespace misfire {

/// The site as a fault rule's `site=` takes it: "upload.cpp:41" for a source position, and
/// "libcodec.so.1+0x2f10" for a return address. An address in no loaded object, such as generated code, is
/// given as it is. Empty if the site is unknown. For a call that a trace or a rule has seen, this is the
/// program's own line, even if the runtime made the call for it.
///
/// For an address this takes the dynamic linker's lock, so do not call it under a lock of your own.
[[nodiscard]] std::string site_name(const CallSite& site);

/// The function that made the call, or empty. For a return address only an exported symbol is known, and it
/// is not demangled. Locks as `site_name` does.
[[nodiscard]] std::string site_function(const CallSite& site);

}  // namespace misfire
