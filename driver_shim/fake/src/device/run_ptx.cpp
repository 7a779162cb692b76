#include "code/module.h"
#include "device/kernel_device.h"
#include "device/launch.h"

namespace misfire::fake {
namespace {

Range from_executor(ptx::Range range) { return {range.address, range.bytes}; }

std::vector<Range> from_executor(const std::vector<ptx::Range>& ranges) {
  std::vector<Range> converted;
  converted.reserve(ranges.size());
  for (const ptx::Range range : ranges) converted.push_back(from_executor(range));
  return converted;
}

void take_fault(LaunchOutcome& outcome, const ptx::KernelFault& fault, const Memory& memory,
                Accessor accessor) {
  std::string what = ": " + fault.message;
  if (fault.access) {
    outcome.report.illegal_access = from_executor(*fault.access);
    what += "; that is " + memory.explain_refusal(*outcome.report.illegal_access, accessor);
  }
  outcome.report.overran_own_memory = fault.overran_own_memory;
  outcome.fail(static_cast<CUresult>(fault.code), what);
}

}  // namespace

LaunchOutcome run_ptx(const Launch& launch, const DeviceParts& parts, Context& context,
                      std::uint64_t start_time, std::uint64_t grid_id) {
  KernelDevice device{parts, context};
  const ptx::Outcome ran = ptx::execute(*launch.code,
                                        {.grid = {launch.grid.x, launch.grid.y, launch.grid.z},
                                         .block = {launch.block.x, launch.block.y, launch.block.z},
                                         .dynamic_shared_bytes = launch.shared_bytes,
                                         .parameters = launch.parameters,
                                         .budget = parts.options.kernel_budget,
                                         .start_time = start_time,
                                         .grid_id = grid_id},
                                        device);
  device.flush();

  LaunchOutcome outcome{.report = {.kernel = launch.function->name,
                                   .reads = from_executor(ran.reads),
                                   .writes = from_executor(ran.writes)},
                        .nanoseconds = ran.nanoseconds,
                        .synchronised = from_executor(ran.synchronised)};
  if (ran.computed_from_unwritten) {
    outcome.report.computed_from_unwritten = from_executor(*ran.computed_from_unwritten);
  }
  if (ran.fault)
    take_fault(outcome, *ran.fault, parts.memory, {launch.function->context, launch.function->device});
  return outcome;
}

}  // namespace misfire::fake
