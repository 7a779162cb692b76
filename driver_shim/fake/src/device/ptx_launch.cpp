#include "device/ptx_launch.h"

#include "code/module.h"
#include "device/executor_launch.h"

#include <misfire/detail/processors.h>

namespace misfire::fake {
namespace {

Range from_executor(ptx::Range range) { return {range.address, range.bytes}; }

std::vector<Range> from_executor(const std::vector<ptx::Range>& ranges) {
  std::vector<Range> converted;
  converted.reserve(ranges.size());
  for (const ptx::Range range : ranges) converted.push_back(from_executor(range));
  return converted;
}

unsigned threads_for(const FakeOptions& options) {
  if (options.kernel_threads != 0) return options.kernel_threads;
  static const unsigned processors = detail::usable_processors();
  return processors;
}

ptx::Launch full_launch(const Launch& launch, const FakeOptions& options, const Context& context,
                        std::uint64_t start_time, std::uint64_t grid_id) {
  ptx::Launch full = executor_launch(launch, options);
  full.start_time = start_time;
  full.grid_id = grid_id;
  full.stack_bytes = context.limits.stack_bytes;
  full.inspected_accesses =
      options.kernel_checks - std::min(options.kernel_checks, launch.function->inspected_accesses);
  return full;
}

FindingKind kind_of(const ptx::Mistake& mistake) {
  using Kind = ptx::Mistake::Kind;
  return mistake.kind == Kind::race                ? FindingKind::kernel_race
         : mistake.kind == Kind::divergent_barrier ? FindingKind::divergent_barrier
                                                   : FindingKind::uninitialized_read;
}

/// In words that follow the kernel's name.
LaunchOutcome::Overrun explained(const ptx::KernelFault& fault, const Memory& memory,
                                 const Function& kernel) {
  if (!fault.access) return {": " + fault.message};
  const Range access = from_executor(*fault.access);
  return {
      ": " + fault.message + "; that is " + memory.explain_refusal(access, {kernel.context, kernel.device}),
      access};
}

}  // namespace

PtxLaunch::PtxLaunch(const Operation& operation, const DeviceParts& parts, Context& context,
                     std::uint64_t start_time, std::uint64_t grid_id)
    : operation_{operation},
      launch_{std::get<Launch>(operation.work)},
      parts_{parts},
      unfinished_{parts.checks, operation.stamp},
      device_{parts, context},
      execution_{*launch_.code, full_launch(launch_, parts.options, context, start_time, grid_id), device_} {}

Progress PtxLaunch::run(Lock& lock, Attention attention) {
  const ptx::Pause pause = [&] {
    // Where a slice ends would show in a query's answer, or in the order that a seed picks.
    const bool may_share_out = attention == Attention::awaited && parts_.options.seed == 0;
    device_.use_lock(lock);
    device_.unattended = attention == Attention::none ? &operation_ : nullptr;
    const Unlocked unlocked{lock};
    return execution_.run(may_share_out ? threads_for(parts_.options) : 1);
  }();
  const bool is_waiting = pause == ptx::Pause::polling || pause == ptx::Pause::idle;
  // A kernel may serve the host for as long as the program runs.
  if (is_waiting && attention == Attention::none) execution_.renew_budget();
  if (execution_.has_signalled_host() ||
      ((is_waiting || attention != Attention::awaited) && execution_.has_written_to_host())) {
    parts_.checks.show_to_host(operation_);
  }
  if (is_waiting) return pause == ptx::Pause::idle ? Progress::idle : Progress::polling;
  return pause == ptx::Pause::ended ? Progress::done : Progress::paused;
}

LaunchOutcome PtxLaunch::finish() {
  // A process that is exiting never sees what its kernels print.
  if (!parts_.checks.is_ending) device_.flush();
  const ptx::Outcome ran = execution_.outcome(parts_.options.on_launch ? SIZE_MAX : WorkChecks::kMostRanges);
  const Function& kernel = *launch_.function;
  LaunchOutcome outcome{.report = {.kernel = kernel.name,
                                   .reads = from_executor(ran.reads),
                                   .writes = from_executor(ran.writes)},
                        .nanoseconds = ran.nanoseconds,
                        .synchronised = from_executor(ran.synchronised),
                        .flags_read = from_executor(ran.flags_read),
                        .partly_written = from_executor(ran.partly_written)};
  kernel.inspected_accesses += ran.inspected_accesses;
  outcome.unwritten_reader = ran.unwritten_reader;
  for (const ptx::Mistake& mistake : ran.mistakes)
    outcome.mistakes.emplace_back(kind_of(mistake), mistake.message);
  if (ran.computed_from_unwritten)
    outcome.report.computed_from_unwritten = from_executor(*ran.computed_from_unwritten);
  if (ran.overrun) {
    outcome.overrun = explained(*ran.overrun, parts_.memory, kernel);
    outcome.overrun->message.insert(0, kernel_title(kernel.name));
  }
  if (ran.fault) {
    const auto [what, access] = explained(*ran.fault, parts_.memory, kernel);
    outcome.report.illegal_access = access;
    outcome.report.overran_own_memory = ran.fault->overran_own_memory;
    outcome.fail(static_cast<CUresult>(ran.fault->code), what);
  }
  return outcome;
}

}  // namespace misfire::fake
