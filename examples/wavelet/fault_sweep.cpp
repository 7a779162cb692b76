#include "fault_sweep.h"

#include <fmt/core.h>
#include <misfire/injector.h>
#include <misfire/trace.h>

#include <algorithm>

namespace wavelet {
namespace {

SweepRow& row_for(std::vector<SweepRow>& rows, std::string_view call) {
  const auto found = std::ranges::find(rows, call, &SweepRow::call);
  return found != rows.end() ? *found : rows.emplace_back(SweepRow{std::string{call}});
}

}  // namespace

misfire::Result<std::vector<SweepRow>> sweep_faults(const std::function<misfire::Driver()>& make_driver,
                                                    const Image& image, unsigned levels) {
  const misfire::TraceLog clean{make_driver()};
  if (const Outcome outcome = run_job(clean.driver(), image, levels); !outcome.result) {
    return misfire::fail(outcome.result.error());
  }

  const Expectation expected{image, levels};
  std::vector<SweepRow> rows;
  for (const misfire::TraceRecord& call : clean.records()) {
    const misfire::Injector injector{make_driver(), {{misfire::Rule::any_call().when(call.sequence)}}};
    const Outcome outcome = run_job(injector.driver(), image, levels);

    SweepRow& row = row_for(rows, misfire::info(call.entry).name);
    row.bytes_quarantined += outcome.quarantined.bytes;
    if (injector.injections().empty() || (outcome.result && !expected.is_met_by(*outcome.result))) {
      ++row.wrong;
    } else if (outcome.poison_cause) {
      ++row.poisoned;
    } else if (!outcome.result || !outcome.destructor_errors.empty()) {
      ++row.clean_errors;
    } else {
      ++row.recovered;
    }
  }
  return rows;
}

SweepRow total_of(const std::vector<SweepRow>& rows) {
  SweepRow total{"total"};
  for (const SweepRow& row : rows) {
    total.recovered += row.recovered;
    total.clean_errors += row.clean_errors;
    total.poisoned += row.poisoned;
    total.bytes_quarantined += row.bytes_quarantined;
    total.wrong += row.wrong;
  }
  return total;
}

std::string format_table(const std::vector<SweepRow>& rows) {
  static constexpr const char* kLine = "{:<21} {:>5} {:>10} {:>12} {:>9} {:>18} {:>6}\n";
  std::string table = fmt::format(kLine, "failed call", "runs", "recovered", "clean error", "poisoned",
                                  "bytes quarantined", "wrong");
  const auto add = [&table](const SweepRow& row) {
    table += fmt::format(kLine, row.call, row.recovered + row.clean_errors + row.poisoned + row.wrong,
                         row.recovered, row.clean_errors, row.poisoned, row.bytes_quarantined, row.wrong);
  };
  std::ranges::for_each(rows, add);
  add(total_of(rows));
  return table;
}

}  // namespace wavelet
