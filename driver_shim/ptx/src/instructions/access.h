// The handlers of loads and stores.
//
// Row 0 and `immediate` give the address, and the rows after it the elements. `options` is the space.
#pragma once

#include "running/warp.h"

namespace misfire::ptx {

/// The type has at most 64 bits.
[[nodiscard]] Handler access_handler(Access access, Type type, Space space) noexcept;

/// For one element of 32 bits at a narrow address.
[[nodiscard]] Handler shared_word_handler(Access access) noexcept;

/// For a load from a place in the kernel's parameters that has been checked at decoding.
[[nodiscard]] Handler parameter_handler(Type type) noexcept;

}  // namespace misfire::ptx
