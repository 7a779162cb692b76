// Which calls create an object, and which release it.
#pragma once

#include <misfire/entry.h>

#include <string_view>

namespace misfire::detail {

struct Lifetime {
  std::string_view noun;
  /// Names, each between spaces.
  std::string_view creators;
  std::string_view releasers;
  /// The creators' parameter that stands for the object. For releasers it is the first.
  std::size_t parameter = 0;
  /// Releasing it releases all that it owns.
  bool is_context = false;
};

struct LifetimeRole {
  const Lifetime* lifetime = nullptr;  ///< null if the call neither creates nor releases
  bool creates = false;
};

[[nodiscard]] LifetimeRole lifetime_role(Entry entry);

}  // namespace misfire::detail
