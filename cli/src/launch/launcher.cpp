#include "launch/launcher.h"

#include "launch/endings.h"
#include "launch/interruption.h"
#include "launch/libraries.h"

#include <misfire/detail/processors.h>
#include <misfire/detail/text.h>
#include <sys/socket.h>
#include <fstream>

namespace misfire::cli {
namespace {

/// More calls than this on a dead device are a loop, even with no clean run to compare with.
constexpr std::uint64_t kMostFatalCalls = 200'000;

void write_scratch(const std::filesystem::path& path, std::string_view bytes) {
  std::ofstream file{path, std::ios::binary};
  if (!(file << bytes).flush()) throw Failure{"cannot write " + path.string() + ": " + std::strerror(errno)};
}

void copy_path(const std::string& path, char (&to)[PATH_MAX]) {
  if (path.copy(to, PATH_MAX - 1) != path.size()) throw Failure{"this path is too long: " + path};
}

}  // namespace

Launcher::Launcher(const ProgramOptions& options, unsigned runs_at_once)
    : options_{options}, kernel_threads_{std::max(detail::usable_processors() / runs_at_once, 1U)} {
  if (folder().string().find_first_of(":;$") != std::string::npos) {
    throw Failure{"LD_LIBRARY_PATH cannot hold " + folder().string() +
                  "; set TMPDIR to a folder without ':', ';' or '$'"};
  }
  if (options.uses_real_driver) real_driver_ = find_real_driver();
  lay_out_libraries();
  environment_.prepend("LD_LIBRARY_PATH", folder().string());
  if (options.replaces_cudart) {
    // An RPATH, such as PyTorch's, goes before LD_LIBRARY_PATH.
    for (const char* name : {"libcudart.so.13", "libcudart.so.12"})
      environment_.preload(link_library(name, folder()), folder());
    std::filesystem::create_symlink("libcudart.so.13", folder() / "libcudart.so");
  }
  if (!options.uses_real_driver) environment_.preload(link_library("libmisfire-jit.so", folder()), folder());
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
  write_scratch(folder / detail::kWholeRecordFile, {});
  detail::Orders orders{.calls = attempt.calls,
                        .skips_kernels = options_.skips_kernels,
                        .tolerates_overruns = options_.tolerates_overruns,
                        .waits_for_span = options_.is_marked,
                        .stops_at = attempt.stops_at,
                        .kernel_budget = options_.kernel_budget.value_or(0),
                        .kernel_threads = kernel_threads_,
                        .fatal_call_limit = attempt.trial.fatal_call_limit};
  if (orders.fatal_call_limit == detail::Trial{}.fatal_call_limit) orders.fatal_call_limit = kMostFatalCalls;
  using Scrutiny = detail::Trial::Scrutiny;
  orders.kernel_checks = !attempt.is_of_sweep ? options_.kernel_checks
                         : attempt.trial.scrutiny == Scrutiny::kernels
                             ? options_.kernel_checks.value_or(kSweptKernelChecks)
                             : 0;
  orders.host_read_checks = attempt.trial.scrutiny == Scrutiny::all_pages
                                ? HostReadChecks::all_pages
                                : options_.host_read_checks.value_or(orders.host_read_checks);
  copy_path(real_driver_, orders.real_driver);
  copy_path(attempt.trace_file, orders.trace_file);
  write_scratch(folder / detail::kOrdersFile,
                std::string{reinterpret_cast<const char*>(&orders), sizeof orders} +
                    to_string(attempt.origin != nullptr ? attempt.origin->rest_of(attempt.trial.plan)
                                                        : attempt.trial.plan));
}

Outcome Launcher::launch(Attempt attempt) const {
  const TemporaryFolder run_folder{folder()};
  write_orders(attempt, run_folder.path());
  Child& child = attempt.child;
  for (const std::string& word : options_.command)
    child.command.push_back(text::replaced(word, kOwnFolder, attempt.own_folder));
  Environment environment = environment_;
  environment.set(detail::kRunFolderVariable, run_folder.path().string());
  environment.set(detail::kOwnFolderVariable, attempt.own_folder);
  child.environment = environment.variables();

  if (attempt.stops_at != 0 &&
      socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, child.channel.data()) != 0)
    throw Failure{std::string{"cannot make a socket: "} + std::strerror(errno)};
  Descriptor channel{child.channel[0]};
  const Descriptor far_end{child.channel[1]};
  if (attempt.origin != nullptr) {
    child.fork = [&](int output, int errors) {
      const std::array descriptors{output, errors, far_end.get()};
      return attempt.origin->fork(run_folder.path(), std::span{descriptors}.first(far_end ? 3 : 2));
    };
  }

  Outcome outcome{.exit = run_child(child),
                  .journals = detail::read_journals(run_folder.path(), attempt.trial)};
  if (outcome.exit.stopped) {
    outcome.snapshot = std::make_unique<Snapshot>(*outcome.exit.stopped, std::move(channel),
                                                  std::move(outcome.journals.log));
    return outcome;
  }
  const detail::Journals& journals = outcome.journals;
  detail::Run& run = outcome.run;
  run.crashes = crashes_of(outcome.exit, journals);
  run.log = std::move(outcome.journals.log);
  std::tie(run.ending, run.how) = ending_of(outcome.exit, journals, child);
  run.was_forked = attempt.origin != nullptr;
  run.has_left_span = journals.has_left_span;
  run.must_release_all = options_.checks_leaks && (!attempt.is_of_sweep || attempt.trial.plan.rules.empty());
  run.has_passed_over_pages = journals.has_passed_over_pages && !options_.host_read_checks;
  run.fired_rules = journals.fired_rules.size();
  run.is_wholly_recorded = !journals.is_cut_short;
  run.has_true_outputs = journals.remarks(detail::Remark::skipped_kernel).empty() &&
                         journals.remarks(detail::Remark::refused_kernel).empty();
  if (!journals.remarks(detail::Remark::host_exhausted).empty()) {
    // The program has met an error that no GPU would have given, so its end shows nothing.
    run.crashes.clear();
    if (run.ending != detail::Run::Ending::succeeded) run.ending = detail::Run::Ending::failed;
    run.has_true_outputs = run.is_wholly_recorded = false;
  }
  return outcome;
}

}  // namespace misfire::cli
