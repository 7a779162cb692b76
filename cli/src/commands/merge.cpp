#include "report/merge.h"

#include "commands/commands.h"
#include "commands/reporter.h"

namespace misfire::cli {

int merge(const std::vector<std::string>& inputs, const ReportOptions& options) {
  const Reporter reporter{options};
  Report report = merge_reports(inputs);
  reporter.write(report, {});
  return status_of_sweep(report);
}

}  // namespace misfire::cli
