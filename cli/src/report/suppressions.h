// Findings that a team knows of already.
#pragma once

#include "report/report.h"

#include <misfire/rule.h>

namespace misfire::cli {

class Suppressions {
 public:
  /// Throws `Failure`, with the file, the line and the cause.
  explicit Suppressions(const std::vector<std::string>& paths);

  /// Moves what matches to `suppressed`, and notes the lines that matched nothing. The report has its places
  /// by now.
  void apply(Report& report) const;

  /// One line of a file. A part that is missing or empty matches anything.
  struct Pattern {
    std::size_t line_number = 0;
    std::string kind;
    std::optional<Rule> injected;
    /// One step of the finding has to match all of these.
    std::optional<Rule> call;
    std::string role, site, function, file;
  };

 private:
  struct File {
    std::string path;
    std::vector<Pattern> patterns;
  };

  std::vector<File> files_;
};

/// A file that suppresses every finding of the report, the suppressed ones too.
[[nodiscard]] std::string suppressions_text(const Report& report);

}  // namespace misfire::cli
