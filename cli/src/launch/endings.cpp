#include "launch/endings.h"

#include <misfire/detail/causes.h>
#include <misfire/detail/units.h>

#include <algorithm>
#include <csignal>
#include <cstring>

namespace misfire::cli {
namespace {

std::string signal_name(int number) {
  const char* name = sigabbrev_np(number);
  return name != nullptr ? std::string{"SIG"} + name : "signal " + std::to_string(number);
}

/// A shell script passes on the crash of a program that it started as a status.
bool stands_for_crash(int status, const detail::Journals& journals) {
  constexpr int kCrashes[] = {SIGILL, SIGABRT, SIGBUS, SIGFPE, SIGSEGV};
  return journals.has_sudden_end && std::ranges::count(kCrashes, status - 128) != 0;
}

/// The signal that the exit shows to have killed a process, or 0.
int fatal_signal_of(const Exit& exit, const detail::Journals& journals) {
  if (exit.kind == Exit::Kind::signalled) return journals.has_looped ? 0 : exit.number;
  return exit.kind == Exit::Kind::exited && stands_for_crash(exit.number, journals) ? exit.number - 128 : 0;
}

std::string how_it_crashed(int signal, bool is_the_program) {
  if (signal == detail::JournalHeader::kSanitizerError) return "had an error that AddressSanitizer reported";
  return (is_the_program ? "was killed by " : "had a process killed by ") + signal_name(signal);
}

}  // namespace

std::vector<detail::Crash> crashes_of(const Exit& exit, const detail::Journals& journals) {
  const int shown = fatal_signal_of(exit, journals);
  const bool is_the_program = exit.kind == Exit::Kind::signalled;
  std::vector<detail::Crash> crashes;
  for (const auto& [signal, is_deliberate, site, context] : journals.crashes) {
    Finding finding = context;
    const bool is_alone = journals.processes == 1 && signal == shown;
    finding.message = "the program " + how_it_crashed(signal, is_the_program && is_alone);
    if (!site.frames.empty()) {
      const std::string cause =
          signal == detail::JournalHeader::kSanitizerError ? "AddressSanitizer" : signal_name(signal);
      finding.steps.insert(std::ranges::find_if_not(finding.steps, detail::is_own_step),
                           detail::step_at(site, Finding::kDiedRole, cause));
    }
    crashes.push_back({std::move(finding), signal == SIGABRT && is_deliberate});
  }
  // A handler may end in abort, whatever the signal was.
  if (shown != 0 && (crashes.empty() ||
                     (shown != SIGABRT && std::ranges::all_of(crashes, &detail::Crash::is_deliberate)))) {
    crashes.push_back({detail::context_of_crash(journals.log), shown == SIGABRT});
    crashes.back().finding.message = "the program " + how_it_crashed(shown, is_the_program);
  }
  return crashes;
}

std::pair<detail::Run::Ending, std::string> ending_of(const Exit& exit, const detail::Journals& journals,
                                                      const Child& child) {
  using Ending = detail::Run::Ending;
  if (journals.has_looped) return {Ending::looped, "was stopped in a loop on a fatal error"};
  if (exit.kind == Exit::Kind::timed_out)
    return {Ending::timed_out, "was still running after " + detail::duration_text(*child.timeout)};
  if (const int signal = fatal_signal_of(exit, journals))
    return {Ending::crashed, how_it_crashed(signal, exit.kind == Exit::Kind::signalled)};
  return {exit.number == 0 ? Ending::succeeded : Ending::failed,
          "exited with status " + std::to_string(exit.number)};
}

}  // namespace misfire::cli
