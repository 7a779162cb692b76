#include "device/device_runner.h"

#include "code/module.h"
#include "device/launch.h"

namespace misfire::fake {

void DeviceRunner::run(const Operation& operation, std::uint64_t& clock) {
  const Work& work = operation.work;
  if (const auto* compound = std::get_if<Compound>(&work)) {
    for (std::size_t round = 0; scheduler_.fault().code == CUDA_SUCCESS; ++round) {
      const auto chosen = compound->script->choose(round);
      if (!chosen) break;
      for (const Work& part : compound->script->sequences[*chosen])
        run({.work = part, .actor = operation.actor, .stamp = operation.stamp}, clock);
    }
    return;
  }
  try {
    parts_.checks.before_running(operation);
    execute(work, clock);
    if (const auto* launch = std::get_if<Launch>(&work)) return run_launch(operation, *launch, clock);
    parts_.checks.after_running(operation);
    if (const auto* release = std::get_if<Release>(&work)) parts_.memory.finish_free(*release->allocation);
  } catch (const std::bad_alloc&) {
    // The call that queued the work has already reported success, so nothing milder can tell of the loss.
    scheduler_.raise({CUDA_ERROR_LAUNCH_FAILED, "the host has no memory left to stand for the device's"});
  }
}

void DeviceRunner::run_launch(const Operation& operation, const Launch& launch, std::uint64_t& clock) {
  if (!launch.stand_in && !launch.code) return;
  // A context is not destroyed while it has work.
  LaunchOutcome outcome =
      launch.stand_in ? run_stand_in(launch, parts_.memory)
                      : run_ptx(launch, parts_, *contexts_.find(launch.function->context), clock, ++grids_);
  clock += outcome.nanoseconds;
  parts_.checks.after_launch(operation, outcome);
  scheduler_.raise({outcome.report.fault, std::move(outcome.message)});
  if (const auto& listener = parts_.options.on_launch) {
    parts_.outbox.when_unlocked([&listener, report = std::move(outcome.report)] { listener(report); });
  }
}

}  // namespace misfire::fake
