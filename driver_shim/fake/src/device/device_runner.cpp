#include "device/device_runner.h"

#include "code/module.h"
#include "device/ptx_launch.h"
#include "memory/host_budget.h"

namespace misfire::fake {
namespace {

/// A loop in a graph may be waiting for another stream, so it gives way after this many rounds.
constexpr std::size_t kRoundsInOneGo = 1024;

/// How far a `Compound` has got.
struct ScriptPlace final : Activity {
  std::size_t round = 0;
  /// Of the chosen sequence, what has not started.
  std::span<const Work> rest;
  std::optional<Operation> part;
};

}  // namespace

Progress DeviceRunner::run(Lock& lock, Operation& operation, Attention attention, std::uint64_t& clock) {
  try {
    if (!operation.activity) parts_.checks.before_running(operation);
    if (std::holds_alternative<Compound>(operation.work))
      return run_script(lock, operation, attention, clock);
    if (std::holds_alternative<Launch>(operation.work)) return run_launch(lock, operation, attention, clock);
    if (const auto* wait = std::get_if<ValueWait>(&operation.work)) {
      if (!wait->is_over()) return Progress::idle;
      parts_.checks.follow_flag_writers(operation, {&wait->word.range, 1});
    }
    if (const auto* marker = std::get_if<Marker>(&operation.work); marker != nullptr && marker->is_reached) {
      if (!marker->is_reached()) return Progress::idle;
      parts_.checks.follow_host(operation);
    }
    run_at_once(operation, attention, clock);
  } catch (const HostMemoryExhausted& exhausted) {
    parts_.outbox.tell(parts_.options.on_host_exhausted, exhausted.what());
    scheduler_.raise({CUDA_ERROR_LAUNCH_FAILED, exhausted.what()});
  } catch (const std::bad_alloc&) {
    // The call that queued the work has already reported success, so nothing milder can tell of the loss.
    scheduler_.raise({CUDA_ERROR_LAUNCH_FAILED, "the host has no memory left to stand for the device's"});
  }
  return Progress::done;
}

void DeviceRunner::run_at_once(Operation& operation, Attention attention, std::uint64_t& clock) {
  const Work& work = operation.work;
  execute(work, clock);
  parts_.checks.after_running(operation);
  if (const Region* to = regions_of(work).front(); to != nullptr && attention == Attention::awaited)
    parts_.checks.early.after_awaited(operation, {&to->range, 1});
  if (const auto* release = std::get_if<Release>(&work)) parts_.memory.finish_free(*release->allocation);
  if (attention != Attention::awaited && may_show_to_host(work, parts_.memory))
    parts_.checks.show_to_host(operation);
}

Progress DeviceRunner::run_script(Lock& lock, Operation& operation, Attention attention,
                                  std::uint64_t& clock) {
  const Script& script = *std::get<Compound>(operation.work).script;
  if (!operation.activity) operation.activity = std::make_unique<ScriptPlace>();
  auto& place = static_cast<ScriptPlace&>(*operation.activity);
  while (!operation.is_dropped && scheduler_.fault().code == CUDA_SUCCESS) {
    if (place.part) {
      const Progress progress = run(lock, *place.part, attention, clock);
      if (progress != Progress::done) return progress;
      place.part.reset();
    } else if (!place.rest.empty()) {
      place.part.emplace(
          Operation{.work = place.rest.front(), .actor = operation.actor, .stamp = operation.stamp});
      place.rest = place.rest.subspan(1);
    } else if (const auto chosen = script.choose(place.round++)) {
      place.rest = script.sequences[*chosen];
      if (place.round % kRoundsInOneGo == 0) return Progress::polling;
    } else {
      break;
    }
  }
  return Progress::done;
}

Progress DeviceRunner::run_launch(Lock& lock, Operation& operation, Attention attention,
                                  std::uint64_t& clock) {
  const Launch& launch = std::get<Launch>(operation.work);
  if (!operation.activity) {
    execute(operation.work, clock);
    if (launch.stand_in) {
      LaunchOutcome outcome = run_stand_in(launch, parts_.memory);
      const auto is_host_visible = [&](Range range) {
        return parts_.memory.find(range.address)->is_host_visible();
      };
      if (attention != Attention::awaited && std::ranges::any_of(outcome.report.writes, is_host_visible))
        parts_.checks.show_to_host(operation);
      end_launch(operation, std::move(outcome), attention, clock);
    }
    if (!launch.code) return Progress::done;
    // A context is not destroyed while it has work.
    operation.activity = std::make_unique<PtxLaunch>(
        operation, parts_, *contexts_.find(launch.function->context), clock, ++grids_);
  }
  auto& running = static_cast<PtxLaunch&>(*operation.activity);
  const Progress progress = running.run(lock, attention);
  if (progress == Progress::done) end_launch(operation, running.finish(), attention, clock);
  return progress;
}

void DeviceRunner::end_launch(Operation& operation, LaunchOutcome outcome, Attention attention,
                              std::uint64_t& clock) {
  clock += outcome.nanoseconds;
  parts_.checks.after_launch(operation, outcome, attention);
  scheduler_.raise({outcome.report.fault, std::move(outcome.message), operation.actor});
  if (const auto& listener = parts_.options.on_launch) {
    parts_.outbox.when_unlocked([&listener, report = std::move(outcome.report)] { listener(report); });
  }
}

}  // namespace misfire::fake
