// Whether a call passes a rule's min-bytes, kernel, site and process.
#pragma once

#include <misfire/detail/call_stack.h>
#include <misfire/rule.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace misfire {

/// Matches patterns against every frame of a stack, and remembers the answers. Not thread-safe.
class SiteMatcher {
 public:
  [[nodiscard]] bool matches(const detail::CallStack& stack, const std::string& pattern);

 private:
  std::map<const detail::CallStack*, std::map<std::string, bool>> answers_;
};

/// What rules may ask about a call. Each part is left empty when no rule asks for it.
struct CallFacts {
  std::optional<std::uint64_t> bytes;
  /// Every name that a pattern may match.
  std::vector<std::string> kernel_names;
  const detail::CallStack* stack = nullptr;

  void set_kernel(const std::string& symbol);

  [[nodiscard]] bool satisfy(const Rule::Terms& terms, SiteMatcher& sites) const;
};

}  // namespace misfire
