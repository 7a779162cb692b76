// Whether a call passes a rule's min-bytes, kernel and site.
#pragma once

#include <misfire/call.h>
#include <misfire/rule.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace misfire {

/// What rules may ask about a call. Each part is left empty when no rule asks for it.
struct CallFacts {
  std::optional<std::uint64_t> bytes;
  /// Every name that a pattern may match.
  std::vector<std::string> kernel_names;
  std::vector<std::string> site_names;
  /// The calling function, when its class and namespace are not known.
  std::string unscoped_function;

  void set_kernel(const std::string& symbol);
  /// May take the dynamic linker's lock.
  void set_site(const CallSite& site);

  [[nodiscard]] bool satisfy(const Rule::Terms& terms) const;
};

}  // namespace misfire
