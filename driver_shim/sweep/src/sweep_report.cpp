#include <misfire/sweep_report.h>

#include <algorithm>
#include <array>
#include <ostream>

namespace misfire {

std::string_view to_string(SweepRun::Outcome outcome) noexcept {
  static constexpr std::array<std::string_view, 4> kNames{"survived", "reported", "finding", "not-fired"};
  return kNames[static_cast<std::size_t>(outcome)];
}

std::size_t SweepReport::count(SweepRun::Outcome outcome) const noexcept {
  return static_cast<std::size_t>(std::ranges::count(runs, outcome, &SweepRun::outcome));
}

std::string summary_of(const SweepReport& report) {
  using Outcome = SweepRun::Outcome;
  const auto number = [&](Outcome outcome) { return std::to_string(report.count(outcome)); };
  std::string text = std::to_string(report.runs.size()) + (report.runs.size() == 1 ? " run" : " runs") +
                     " with faults: " + number(Outcome::survived) + " survived, " +
                     number(Outcome::reported) + " reported the error, " + number(Outcome::finding) +
                     " went wrong";
  if (report.count(Outcome::not_fired) != 0)
    text += ", " + number(Outcome::not_fired) + " never met their fault";
  return text;
}

std::ostream& operator<<(std::ostream& stream, const SweepReport& report) {
  if (!report.error.empty()) return stream << "no sweep: " << report.error;
  stream << summary_of(report);
  for (const std::string& note : report.notes) stream << "\nnote: " << note;
  for (const std::string& gap : report.unjudged) stream << "\nnot judged: " << gap;
  for (const Finding& finding : report.findings) stream << '\n' << finding;
  for (const Finding& finding : report.unconfirmed) stream << "\nseen once only: " << finding;
  return stream;
}

}  // namespace misfire
