// Findings that a team knows of already.
#pragma once

#include "report.h"

namespace misfire::cli {

class Suppressions {
 public:
  /// Throws `Failure`, with the file, the line and the cause.
  explicit Suppressions(const std::vector<std::string>& paths);

  /// Moves what matches to `suppressed`. The report has its places by now.
  void apply(Report& report) const;
};

/// A file that suppresses every finding of the report, the suppressed ones too.
[[nodiscard]] std::string suppressions_text(const Report& report);

}  // namespace misfire::cli
