// Looks into the commonest structures that calls take by pointer.
#pragma once

#include <misfire/trace.h>

#include <string_view>
#include <vector>

namespace misfire {

/// `type` is the parameter's, and `structure` its value. Empty for null, and for a type that is not decoded.
[[nodiscard]] std::vector<TraceField> fields_of(std::string_view type, const void* structure);

}  // namespace misfire
