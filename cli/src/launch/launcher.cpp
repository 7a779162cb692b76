#include "launch/launcher.h"

#include "launch/interruption.h"
#include "launch/libraries.h"

#include <fmt/format.h>
#include <misfire/detail/units.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>

namespace misfire::cli {
namespace {

constexpr const char* kOwnFolderVariable = "MISFIRE_DIR";
/// More calls than this on a dead device are a loop, even with no clean run to compare with.
constexpr std::uint64_t kMostFatalCalls = 200'000;

void write_scratch(const std::filesystem::path& path, std::string_view bytes) {
  std::ofstream file{path, std::ios::binary};
  if (!(file << bytes).flush()) throw Failure{"cannot write " + path.string() + ": " + std::strerror(errno)};
}

void copy_path(const std::string& path, char (&to)[PATH_MAX]) {
  if (path.copy(to, PATH_MAX - 1) != path.size()) throw Failure{"this path is too long: " + path};
}

std::string signal_name(int number) {
  const char* name = sigabbrev_np(number);
  return name != nullptr ? std::string{"SIG"} + name : "signal " + std::to_string(number);
}

/// A shell script passes on the crash of a program that it started as a status.
bool stands_for_crash(int status, const detail::Journals& journals) {
  constexpr int kCrashes[] = {SIGILL, SIGABRT, SIGBUS, SIGFPE, SIGSEGV};
  return journals.has_sudden_end && std::ranges::count(kCrashes, status - 128) != 0;
}

std::pair<detail::Run::Ending, std::string> ending_of(const Exit& exit, const detail::Journals& journals,
                                                      const Child& child) {
  using Ending = detail::Run::Ending;
  if (journals.has_looped) return {Ending::looped, "was stopped in a loop on a fatal error"};
  if (exit.kind == Exit::Kind::timed_out)
    return {Ending::timed_out, "was still running after " + detail::duration_text(*child.timeout)};
  if (exit.kind == Exit::Kind::signalled)
    return {Ending::crashed, "was killed by " + signal_name(exit.number)};
  if (stands_for_crash(exit.number, journals))
    return {Ending::crashed, "had a process killed by " + signal_name(exit.number - 128)};
  return {exit.number == 0 ? Ending::succeeded : Ending::failed,
          "exited with status " + std::to_string(exit.number)};
}

}  // namespace

Launcher::Launcher(const ProgramOptions& options) : options_{options} {
  if (folder().string().find_first_of(":;$") != std::string::npos) {
    throw Failure{"LD_LIBRARY_PATH cannot hold " + folder().string() +
                  "; set TMPDIR to a folder without ':', ';' or '$'"};
  }
  if (options.uses_real_driver) real_driver_ = find_real_driver();
  lay_out_libraries();

  const char* const others = std::getenv("LD_LIBRARY_PATH");
  environment_.push_back("LD_LIBRARY_PATH=" + folder().string() +
                         (others != nullptr && *others != '\0' ? std::string{":"} + others : ""));
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view name{*variable, std::strcspn(*variable, "=")};
    if (name != "LD_LIBRARY_PATH" && name != detail::kRunFolderVariable && name != kOwnFolderVariable)
      environment_.emplace_back(*variable);
  }
  take_charge_of_children();
}

void Launcher::lay_out_libraries() {
  const std::filesystem::path dropin = find_dropin();
  const std::optional<int> version = options_.plan.driver_version;
  if (version) {
    write_scratch(folder() / dropin.filename(), dropin_as_of(dropin, *version));
  } else {
    std::filesystem::create_symlink(dropin, folder() / dropin.filename());
  }
  std::filesystem::create_symlink(dropin.filename(), folder() / "libcuda.so");
  // Behind an old drop-in, the real driver would supply all that has been hidden.
  const bool passes_through = !real_driver_.empty() && !version;
  std::filesystem::create_symlink(
      passes_through ? std::filesystem::path{real_driver_} : dropin.parent_path() / detail::kFallbackLibrary,
      folder() / detail::kFallbackLibrary);
}

void Launcher::write_orders(const Attempt& attempt, const std::filesystem::path& folder) const {
  detail::Orders orders{.calls = attempt.calls,
                        .skips_kernels = options_.skips_kernels,
                        .kernel_budget = options_.kernel_budget.value_or(0),
                        .fatal_call_limit = attempt.trial.fatal_call_limit};
  if (orders.fatal_call_limit == detail::Trial{}.fatal_call_limit) orders.fatal_call_limit = kMostFatalCalls;
  copy_path(real_driver_, orders.real_driver);
  copy_path(attempt.trace_file, orders.trace_file);
  write_scratch(
      folder / detail::kOrdersFile,
      std::string{reinterpret_cast<const char*>(&orders), sizeof orders} + to_string(attempt.trial.plan));
}

Outcome Launcher::launch(Attempt attempt) const {
  const TemporaryFolder run_folder{folder()};
  write_orders(attempt, run_folder.path());
  Child& child = attempt.child;
  for (const std::string& word : options_.command)
    child.command.push_back(replaced(word, kOwnFolder, attempt.own_folder));
  child.environment = environment_;
  child.environment.push_back(fmt::format("{}={}", detail::kRunFolderVariable, run_folder.path().string()));
  child.environment.push_back(fmt::format("{}={}", kOwnFolderVariable, attempt.own_folder));

  Outcome outcome{.exit = run_child(child),
                  .journals = detail::read_journals(run_folder.path(), attempt.trial.per_site)};
  outcome.run.log = std::move(outcome.journals.log);
  std::tie(outcome.run.ending, outcome.run.how) = ending_of(outcome.exit, outcome.journals, child);
  return outcome;
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t found = 0; (found = text.find(from)) != std::string_view::npos;
       text.remove_prefix(found + from.size())) {
    result.append(text.substr(0, found)).append(to);
  }
  return result.append(text);
}

std::vector<std::string> notes_on(const detail::Journals& journals) {
  std::vector<std::string> notes;
  if (!journals.skipped_kernels.empty()) {
    notes.push_back(fmt::format("outputs were not compared, since kernels were skipped: {}",
                                fmt::join(journals.skipped_kernels, ", ")));
  }
  if (journals.is_cut_short)
    notes.emplace_back(
        "not all calls were recorded: the temporary folder is full, or they passed the limit of 1 GiB");
  return notes;
}

}  // namespace misfire::cli
