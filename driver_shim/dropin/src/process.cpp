#include "process.h"

#include "crash_watch.h"
#include "lookup.h"
#include "session.h"
#include "snapshot.h"

#include <fcntl.h>
#include <misfire/detail/fake_verdicts.h>
#include <misfire/detail/plan_settings.h>
#include <misfire/detail/suspended_watchers.h>
#include <misfire/detail/trace_json.h>
#include <misfire/fake_driver.h>
#include <misfire/injector.h>
#include <misfire/layer.h>
#include <misfire/loader.h>
#include <misfire/site.h>
#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>

namespace misfire::dropin {
namespace {

using detail::Orders;
using detail::Remark;

struct Process {
  std::string folder;
  Orders orders;
  Plan plan;
  std::optional<FakeDriver> fake;
  std::optional<Injector> injector;
  std::optional<Driver> driver;
  /// Whether calls are failed and recorded now.
  std::atomic<bool> is_in_span{true};
  std::atomic<CUresult> last_fault{CUDA_SUCCESS};
  std::atomic<detail::JournalWriter*> journal{nullptr};
  std::atomic<pid_t> journal_maker{0};
  /// A forked child keeps its parent's journal from looking like a leak.
  std::vector<detail::JournalWriter*> journals;
};

Process& process() {
  static auto* const instance = new Process;
  return *instance;
}

detail::JournalWriter& journal() {
  Process& self = process();
  detail::JournalWriter* current = self.journal.load();
  if (current != nullptr) return *current;
  // Of threads that get here together, one makes it. A lock could be one that a forked child never gets.
  for (pid_t maker = self.journal_maker; maker != getpid();) {
    if (!self.journal_maker.compare_exchange_strong(maker, getpid())) continue;
    self.journal =
        new detail::JournalWriter{self.folder, self.orders.calls, detail::enrol_process(self.folder)};
    break;
  }
  while ((current = self.journal.load()) == nullptr) std::this_thread::yield();
  return *current;
}

/// A child must not write to its parent's journal.
void after_fork() { process().journals.push_back(process().journal.exchange(nullptr)); }

void at_exit(int status, void* /*data*/) {
  const std::optional<FakeDriver>& fake = process().fake;
  if (fake) fake->shut_down(status == 0);
  detail::JournalWriter* const current = process().journal.load();
  if (current == nullptr) return;
  if (fake && detail::FakeVerdicts::has_passed_over_pages(*fake)) current->note_passed_over_pages();
  current->note_exit(status);
}

[[noreturn]] void give_up(const std::string& why) {
  tell_user(why);
  _exit(125);
}

void read_orders(Process& self) {
  const std::string path = self.folder + "/" + detail::kOrdersFile;
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file{std::fopen(path.c_str(), "rbe"), std::fclose};
  if (!file)
    give_up("this process has outlived its run, or cannot read " + path + ": " + std::strerror(errno));
  if (std::fread(&self.orders, sizeof self.orders, 1, file.get()) != 1 ||
      self.orders.size != sizeof self.orders) {
    give_up("the drop-in libcuda.so.1 and the misfire command are of different versions");
  }
  std::string text;
  for (int c = 0; (c = std::getc(file.get())) != EOF;) text += static_cast<char>(c);
  auto plan = parse_plan(text);
  if (!plan) give_up(to_string(plan.error()));
  self.plan = std::move(*plan);
}

Driver fake_back_end(Process& self) {
  const auto remark_of = [](Remark kind) {
    return [kind](std::string_view text) { journal().add_remark(kind, text); };
  };
  FakeOptions options{.on_message = tell_user,
                      .on_finding = [](const Finding& finding) { journal().add_finding(finding); },
                      .skip_unrunnable_kernels = self.orders.skips_kernels,
                      .on_skipped_kernel = remark_of(Remark::skipped_kernel),
                      .on_refusal = remark_of(Remark::refusal),
                      .on_refused_kernel = remark_of(Remark::refused_kernel),
                      .tolerate_overruns = self.orders.tolerates_overruns,
                      .reads_environment = true,
                      .on_host_exhausted = remark_of(Remark::host_exhausted),
                      .kernel_threads = self.orders.kernel_threads,
                      .host_read_checks = self.orders.host_read_checks};
  options.kernel_checks = self.orders.kernel_checks.value_or(options.kernel_checks);
  if (self.folder.empty()) options.on_finding = [](const Finding& finding) { tell_user(to_string(finding)); };
  if (self.orders.kernel_budget != 0) options.kernel_budget = self.orders.kernel_budget;
  detail::apply_settings(self.plan, options);
  const int version = options.driver_version;
  return with_fake_lookup(self.fake.emplace(std::move(options)).driver(), version);
}

Driver real_back_end(const Process& self) {
  auto loaded = load_driver({.library = self.orders.real_driver, .initialize = false});
  if (!loaded) give_up(loaded.error().message);
  return with_real_lookup(std::move(*loaded), self.orders.real_driver, self.plan.driver_version);
}

class JournalSink final : public detail::RunSink {
 public:
  void on_entry(std::uint32_t thread, Entry entry, const detail::CallStack& stack) override {
    journal().begin_call(thread, entry, stack);
  }
  void on_return(std::uint32_t thread) override { journal().end_call(thread); }
  void on_call(const detail::CallEvent& event, const detail::CallStack& stack) override {
    if (process().is_in_span) journal().add_call(event, stack);
  }
  void on_failed_wait(const detail::BusyObjects& busy) override { journal().add_failed_wait(busy); }
  void on_fatal_loop() override {
    journal().add_fatal_loop();
    std::raise(SIGKILL);
  }
};

void arm_rules(Process& self) {
  for (const Rule& rule : self.plan.rules) self.injector->add(rule);
}

/// Counts the calls that the journal will have, and makes a snapshot before the one that the orders name.
class SnapshotPoint final : public Layer {
 public:
  using Layer::Layer;

  bool wants_runtime_calls() const override { return true; }

  CUresult handle(Call& call) override {
    Process& self = process();
    if (call.outer == nullptr && self.is_in_span && ++calls_ == self.orders.stops_at) {
      std::optional<detail::SuspendedWatchers> suspended;
      if (self.fake) suspended.emplace(*self.fake);
      self.folder = serve_as_snapshot();
      setenv(detail::kRunFolderVariable, self.folder.c_str(), 1);
      journal().move_to(self.folder);
      read_orders(self);
      arm_rules(self);
    }
    return next().invoke(call);
  }

 private:
  std::atomic<std::uint64_t> calls_{0};
};

/// One write for each line keeps the lines of several threads and processes apart.
void append_to_trace(const TraceRecord& record) {
  const std::string line = detail::trace_json_line(record, site_name(record.site), getpid());
  const int file = open(process().orders.trace_file, O_WRONLY | O_APPEND | O_CLOEXEC);
  if (file < 0 || write(file, line.data(), line.size()) != std::ssize(line)) {
    tell_user("the trace is not whole: a line could not be written");
    journal().note_loss();
  }
  if (file >= 0) close(file);
}

Driver make_driver(Process& self) {
  if (const char* folder = std::getenv(detail::kRunFolderVariable)) self.folder = folder;
  if (!self.folder.empty()) read_orders(self);
  // Having one is what shows that the program got this far.
  journal();
  pthread_atfork(nullptr, nullptr, after_fork);
  on_exit(at_exit, nullptr);
  detail::find_process_names = []() -> const detail::ProcessNames& { return journal().process(); };
  if (!self.folder.empty()) watch_for_crashes();

  Driver driver = *self.orders.real_driver == '\0' ? fake_back_end(self) : real_back_end(self);
  self.is_in_span = !self.orders.waits_for_span;
  if (!self.plan.rules.empty() || self.orders.stops_at != 0) {
    driver = self.injector
                 .emplace(driver, self.is_in_span ? self.plan : Plan{.seed = self.plan.seed},
                          [](const Injection& injection) {
                            process().last_fault = injection.code;
                            journal().add_firing(injection.rule);
                            renew_crash_watch();
                          })
                 .driver();
  }
  if (self.orders.calls != Orders::Calls::none) {
    // A program on a GPU keeps its speed until something happens to it.
    const bool is_quiet = !self.fake && self.orders.calls == Orders::Calls::near_faults;
    driver = detail::observe(driver, std::make_shared<JournalSink>(), self.orders.fatal_call_limit,
                             is_quiet ? detail::Watch::from_first_fault : detail::Watch::all_calls);
  }
  if (self.orders.stops_at != 0) driver = Layer::stack(std::make_shared<SnapshotPoint>(driver));
  return *self.orders.trace_file == '\0' ? driver : trace(driver, append_to_trace);
}

}  // namespace

const Driver& start_driver() {
  static const Driver& driver = process().driver.emplace(make_driver(process()));
  started_driver.store(&driver, std::memory_order_release);
  return driver;
}

void begin_span() noexcept {
  (void)start_driver();
  Process& self = process();
  if (!self.is_in_span.exchange(true) && self.injector) arm_rules(self);
}

CUresult end_span() noexcept {
  Process& self = process();
  if (!self.orders.waits_for_span) return CUDA_SUCCESS;
  self.is_in_span = false;
  if (self.injector) self.injector->clear();
  journal().note_end_of_span();
  return self.last_fault;
}

detail::JournalWriter* existing_journal() noexcept { return process().journal.load(); }

void tell_of_refusal(std::string_view message, Remark kind) {
  tell_user(message);
  journal().add_remark(kind, message);
  Session::note(kind, message);
}

void tell_user(std::string_view message) {
  if (!journal().add_remark(Remark::message, message)) return;
  // A message may quote the program's text, which must not reach the terminal's controls.
  std::string line = "misfire: ";
  for (const char c : message)
    line += c != '\n' && (static_cast<unsigned char>(c) < ' ' || c == '\x7f') ? '?' : c;
  std::fputs((line + '\n').c_str(), stderr);
}

}  // namespace misfire::dropin
