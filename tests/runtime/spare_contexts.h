#pragma once

#include <misfire/driver.h>

namespace misfire::test {

/// A table that keeps destroyed contexts for the next cuCtxCreate, and the primary context for good. A GPU
/// makes about four contexts a second, however many processes ask, and each test needs at least one.
///
/// What a test leaves in a context stays there, so this is no use for checking that destruction frees memory.
[[nodiscard]] Driver with_spare_contexts(Driver driver);

}  // namespace misfire::test
