// The last step of a command: suppressing findings, and giving out the report.
#pragma once

#include "base/options.h"
#include "report/suppressions.h"

#include <misfire/detail/journal_reader.h>

namespace misfire::cli {

class Reporter {
 public:
  /// Throws `Failure` now, before any work is done, for a file that cannot be read or written.
  explicit Reporter(ReportOptions options);

  /// Writes to standard error and to the files.
  void write(Report& report, const detail::KnownFrames& frames) const;

 private:
  ReportOptions options_;
  Suppressions suppressions_;
};

/// A report with no results yet.
[[nodiscard]] Report report_for(Report::Mode mode, const ProgramOptions& options);

/// The exit status of a sweep, or of merged sweeps.
[[nodiscard]] int status_of_sweep(const Report& report);

}  // namespace misfire::cli
