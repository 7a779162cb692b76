// Why a rule or a plan was refused.
#pragma once

#include <cstddef>
#include <string>

namespace misfire {

struct PlanError {
  std::string source;    ///< the file, or the name given to `parse_plan`; may be empty
  std::size_t line = 0;  ///< from 1; 0 if no one line is to blame
  std::string cause;

  friend bool operator==(const PlanError&, const PlanError&) = default;
};

/// Such as "nightly.plan:3: unknown key 'wen'; did you mean 'when'?".
[[nodiscard]] std::string to_string(const PlanError& error);

}  // namespace misfire
