// Layers that serve cuGetProcAddress with the drop-in's own functions.
#pragma once

#include <misfire/driver.h>

#include <optional>

namespace misfire::dropin {

/// Also turns down cuGetExportTable, and says what that means.
[[nodiscard]] Driver with_fake_lookup(Driver fake, int driver_version);

/// `library` is loaded already. With a version, the driver passes for one that old.
[[nodiscard]] Driver with_real_lookup(Driver real, const char* library, std::optional<int> driver_version);

}  // namespace misfire::dropin
