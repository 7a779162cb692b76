// The functions that libcuda.so.1 exports.
#pragma once

#include <misfire/entry.h>

namespace misfire::dropin {

[[nodiscard]] void* exported_function(Entry entry) noexcept;

}  // namespace misfire::dropin
