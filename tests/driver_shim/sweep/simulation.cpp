#include "simulation.h"

#include <misfire/detail/text.h>

namespace misfire::detail {
namespace {

Site site_of(const Frames& frames, bool is_exiting) {
  std::uint64_t hash = 0;
  for (const std::string& frame : frames) hash = text::stable_hash('<' + frame, hash);
  return {.frames = frames,
          .id = std::string{kStackIdPrefix} + text::hex_digits(hash >> 16, 12),
          .is_exiting = is_exiting};
}

}  // namespace

Simulation::Simulation(const Trial& trial)
    : run{.log = RunLog{trial.per_site}, .text = ""}, trial_{trial}, counts_(trial.plan.rules.size()) {}

bool Simulation::call(Entry entry, const Frames& frames, std::uint64_t object) {
  const Site site = site_of(frames, is_exiting);
  CallEvent event{.entry = entry, .process = process_number_, .thread = thread, .object = object};
  for (std::size_t index = 0; index < counts_.size(); ++index) {
    const Rule& rule = trial_.plan.rules[index];
    const Rule::Terms& terms = rule.terms();
    const bool is_covered = rule.covers(entry) && (terms.site.empty() || terms.site == site.id) &&
                            (terms.process.empty() || terms.process == process_);
    if (!is_covered || ++counts_[index] != terms.when.first) continue;
    event.result = event.injected = terms.error.value_or(CUDA_ERROR_UNKNOWN);
    ++run.fired_rules;
  }
  run.log.add(event, run.log.add_site(site));
  return event.result == CUDA_SUCCESS;
}

void Simulation::start_process(const std::string& name) {
  process_ = trial_.numbers_processes ? std::to_string(run.log.processes().size() + 1) : name;
  process_number_ = run.log.add_process(process_, std::nullopt);
}

int Simulation::crash(const Frames& frames, bool is_deliberate) {
  Finding finding{FindingKind::crash, "the program died", {step_at(site_of(frames, false), "died", "")}};
  run.log.give_context(finding, RunLog::Focus::last_calls);
  run.crashes.push_back({std::move(finding), is_deliberate});
  run.ending = Run::Ending::crashed;
  return 1;
}

int Simulation::time_out() {
  run.ending = Run::Ending::timed_out;
  return 1;
}

int Simulation::loop(const Frames& frames) {
  const CallEvent poll{.entry = Entry::cuStreamQuery,
                       .result = CUDA_ERROR_ILLEGAL_ADDRESS,
                       .process = process_number_,
                       .thread = thread};
  const RunLog::SiteId site = run.log.add_site(site_of(frames, is_exiting));
  for (int count = 0; count < 100; ++count) run.log.add(poll, site);
  run.ending = Run::Ending::looped;
  return 1;
}

Run Simulation::finish(int status) && {
  if (status == 0) {
    run.ending = Run::Ending::succeeded;
  } else if (run.ending == Run::Ending::succeeded) {
    run.ending = Run::Ending::failed;
  }
  run.how = "exited with status " + std::to_string(status);
  return std::move(run);
}

SweepReport sweep_of(const Program& program, const SweepSettings& settings) {
  return run_sweep(settings, [&](const Trial& trial) {
    Simulation simulation{trial};
    const int status = program(simulation);
    return std::move(simulation).finish(status);
  });
}

}  // namespace misfire::detail
