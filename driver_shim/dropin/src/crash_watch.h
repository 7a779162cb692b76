// Records where this process dies, and otherwise lets it die, or live, as it would have.
#pragma once

namespace misfire::dropin {

/// Puts a handler in front of whatever the program has for each fatal signal, and listens to
/// AddressSanitizer.
void watch_for_crashes() noexcept;

/// Does that once more, in case the program has since put in handlers that pass nothing on.
void renew_crash_watch() noexcept;

}  // namespace misfire::dropin
