// Whether a call passes a rule's min-bytes, kernel and site.
#pragma once

#include <misfire/call.h>
#include <misfire/rule.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace misfire {

/// Every name of a site that a pattern may match.
class SiteNames {
 public:
  /// May take the dynamic linker's lock.
  explicit SiteNames(const CallSite& site);

  [[nodiscard]] bool match(std::string_view pattern) const;

 private:
  std::vector<std::string> names_;
  /// The calling function, when its class and namespace are not known.
  std::string unscoped_function_;
};

/// What rules may ask about a call. Each part is left empty when no rule asks for it.
struct CallFacts {
  std::optional<std::uint64_t> bytes;
  /// Every name that a pattern may match.
  std::vector<std::string> kernel_names;
  std::shared_ptr<const SiteNames> site;

  void set_kernel(const std::string& symbol);

  [[nodiscard]] bool satisfy(const Rule::Terms& terms) const;
};

}  // namespace misfire
