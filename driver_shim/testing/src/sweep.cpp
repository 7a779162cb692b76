#include <misfire/detail/fake_verdicts.h>
#include <misfire/detail/mutex.h>
#include <misfire/detail/sweep_engine.h>
#include <misfire/injector.h>
#include <misfire/testing/redirection.h>
#include <misfire/testing/sweep.h>

#include <atomic>
#include <map>

namespace misfire::detail {
namespace {

/// Not a std::exception, so that the callable's own handlers let it pass.
struct FatalLoop {};

/// Outlives its run if the callable keeps the table.
class LogSink final : public RunSink {
 public:
  explicit LogSink(std::size_t per_site) : log_{per_site} {}

  void on_call(const CallEvent& event, const CallStack& stack) override {
    const MutexLock lock{mutex_};
    const auto [site, is_new] = sites_.try_emplace(&stack);
    if (is_new) site->second = log_.add_site(stack.site());
    log_.add(event, site->second);
  }
  void on_failed_wait(const BusyObjects& busy) override {
    edit([&](RunLog& log) { log.excuse(0, busy); });
  }
  void on_finding(const Finding& finding) {
    edit([&](RunLog& log) { log.add(finding); });
  }

  void on_fatal_loop() override {
    if (std::uncaught_exceptions() != 0) return;
    // What unwinding calls is not part of the loop.
    loop_ = take();
    throw FatalLoop{};
  }

  [[nodiscard]] bool looped() const noexcept { return loop_.has_value(); }
  [[nodiscard]] RunLog finish() { return loop_ ? std::move(*loop_) : take(); }

 private:
  void edit(const auto& change) {
    const MutexLock lock{mutex_};
    change(log_);
  }

  RunLog take() {
    const MutexLock lock{mutex_};
    sites_.clear();
    return std::exchange(log_, RunLog{});
  }

  Mutex mutex_;
  RunLog log_ MISFIRE_GUARDED_BY(mutex_);
  std::map<const CallStack*, RunLog::SiteId> sites_ MISFIRE_GUARDED_BY(mutex_);
  std::optional<RunLog> loop_;
};

Run run_callable(const std::function<CallableResult(Driver)>& callable, const Trial& trial,
                 BackEnd back_end) {
  const auto sink = std::make_shared<LogSink>(trial.per_site);
  back_end.fake.on_finding = [sink](const Finding& finding) { sink->on_finding(finding); };
  if (trial.scrutiny != Trial::Scrutiny::kernels) back_end.fake.kernel_checks = 0;
  const std::optional<FakeDriver> fake = make_fake(back_end, trial.plan);
  const Injector injector{fake ? fake->driver() : *back_end.driver, trial.plan};

  Run run{.ending = Run::Ending::failed, .how = "threw an exception", .ends_process = false};
  try {
    const Driver driver = observe(injector.driver(), sink, trial.fatal_call_limit);
    const Redirection redirection{driver, back_end.fake.driver_version};
    const StackFloor floor{__builtin_frame_address(0)};
    const CallableResult result = callable(driver);
    if (result.succeeded) run.ending = Run::Ending::succeeded;
    run.how = result.succeeded ? "reported success" : "reported an error";
    if (result.is_usual) run.outputs["return value"] = *result.is_usual ? "usual" : "other";
  } catch (const std::exception& error) {
    run.how += std::string{" ("} + error.what() + ")";
  } catch (...) {
    // Throwing is a way to report an error, whatever is thrown.
  }
  // After a fault, queued work may use memory that the callable has given up.
  if (fake && run.ending == Run::Ending::succeeded && trial.plan.rules.empty())
    FakeVerdicts::judge_what_is_left(*fake);
  if (sink->looped()) run.ending = Run::Ending::looped;
  run.log = sink->finish();
  run.fired_rules = trial.plan.rules.size() - injector.unfired_rules().size();
  return run;
}

}  // namespace

SweepReport sweep_callable(const std::function<CallableResult(Driver)>& callable,
                           const SweepOptions& options) {
  const SweepSettings settings{.per_site = options.per_site, .depth = options.depth, .every_effect = true};
  return run_sweep(settings, [&](const Trial& trial) {
    if (options.on_run) options.on_run(trial.plan);
    return run_callable(callable, trial, options.back_end);
  });
}

}  // namespace misfire::detail
