// What holds of the job under any fault plan.
#include <gtest/gtest.h>
#include <misfire/fake_driver.h>
#include <misfire/injector.h>
#include <misfire/layer.h>
#include <misfire/testing/generators.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <set>

#include "job_failures.h"
#include "small_image.h"
#include "wavelet/job.h"

namespace wavelet {
namespace {

using namespace misfire;
using Calls = std::vector<TraceRecord>;

/// The hazard checker judges the pools. A free waits, and so is no finding; but the runtime must not count on
/// that, so this asks the fake at the call's entry whether queued work still needs the memory.
class FreeWatch final : public Layer {
 public:
  FreeWatch(Driver next, FakeDriver fake) : Layer{std::move(next)}, fake_{std::move(fake)} {}

  bool wants(const EntryInfo& entry) const override { return entry.name.starts_with("cuMemFree"); }
  CUresult handle(Call& call) override {
    too_soon += fake_.is_in_use(call.bits(0).value_or(0), 1) ? 1U : 0U;
    return next().invoke(call);
  }

  std::size_t too_soon = 0;

 private:
  FakeDriver fake_;
};

struct FaultedRun {
  Outcome outcome;
  Calls calls;
  std::size_t freed_too_soon;
  std::vector<Finding> findings;
};

/// Aims at the calls that the job makes, and at the waits that only recovery makes.
rc::Gen<Plan> any_plan_for_the_job() {
  static const rc::Gen<Plan> plans = [] {
    std::vector<Entry> calls =
        calls_made_by([](const Driver& driver) { return run_job(driver, small_image(), kLevels); },
                      {.driver = FakeDriver{}.driver()});
    calls.insert(calls.end(), 3, Entry::cuCtxSynchronize);
    return any_plan(std::move(calls));
  }();
  return plans;
}

/// Runs the job under a generated plan of which at least one rule fires.
FaultedRun run_with_faults() {
  const Plan plan = *any_plan_for_the_job();
  const FakeDriver fake{{.on_message = [](std::string_view) {}}};
  const Injector injector{fake.driver(), plan};
  const auto watch = std::make_shared<FreeWatch>(injector.driver(), fake);
  const TraceLog log{Layer::stack(watch)};
  Outcome outcome = run_job(log.driver(), small_image(), kLevels);
  RC_PRE(!injector.injections().empty());
  return {std::move(outcome), log.records(), watch->too_soon, fake.findings()};
}

bool is_out_of_memory(const TraceRecord& call) {
  return info(call.entry).call_class == CallClass::alloc && call.result == CUDA_ERROR_OUT_OF_MEMORY;
}

using Failure = std::pair<std::string_view, CUresult>;

/// The calls that failed, apart from an allocation's first try, which is retried.
std::vector<Failure> failures_in(const Calls& calls) {
  std::vector<Failure> failures;
  bool retrying = false;
  for (const TraceRecord& call : calls) {
    if (info(call.entry).call_class == CallClass::alloc) {
      retrying = is_out_of_memory(call) && !retrying;
      if (retrying) continue;
    }
    if (call.result != CUDA_SUCCESS && !ends_parameters(call))
      failures.emplace_back(info(call.entry).name, call.result);
  }
  return failures;
}

void add_leaves(const Error& error, std::vector<Failure>& leaves) {
  if (error.code() != CUDA_SUCCESS) leaves.emplace_back(error.call(), error.code());
  if (error.primary() != nullptr) add_leaves(*error.primary(), leaves);
  if (error.secondary() != nullptr) add_leaves(*error.secondary(), leaves);
}

const std::set<CUresult> kRejectedImage{
    CUDA_ERROR_NO_BINARY_FOR_GPU, CUDA_ERROR_INVALID_PTX, CUDA_ERROR_UNSUPPORTED_PTX_VERSION,
    CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND, CUDA_ERROR_JIT_COMPILER_NOT_FOUND};

/// The first call that comes after poisoning, going by the manual and not by the runtime's own state.
Calls::const_iterator first_call_after_poisoning(const Calls& calls) {
  for (auto call = calls.begin(); call != calls.end(); ++call) {
    if (call->result == CUDA_SUCCESS) continue;
    if (call->entry == Entry::cuCtxSetCurrent || call->entry == Entry::cuCtxSynchronize) return call + 1;
    const CallClass kind = info(call->entry).call_class;
    const bool rejected_image = kRejectedImage.contains(call->result);
    const bool stateful = kind == CallClass::create || kind == CallClass::release ||
                          (kind == CallClass::alloc && !is_out_of_memory(*call)) ||
                          (call->entry == Entry::cuModuleLoadData && !rejected_image);
    if (stateful) {
      RC_ASSERT((call + 1)->entry == Entry::cuCtxSynchronize);
      return call + 2;
    }
  }
  return calls.end();
}

RC_GTEST_PROP(JobUnderFaults, GivesTheRightImageOrAnError, ()) {
  const FaultedRun run = run_with_faults();
  RC_CLASSIFY(run.outcome.result.has_value(), "right image");
  if (run.outcome.result) {
    RC_ASSERT(Expectation(small_image(), kLevels).is_met_by(*run.outcome.result));
  } else {
    RC_ASSERT(comes_from_a_fault(run.outcome.result.error()));
  }
}

RC_GTEST_PROP(JobUnderFaults, LosesNoErrorAndReportsTheFirstOneFirst, ()) {
  const FaultedRun run = run_with_faults();
  std::vector<Failure> reported;
  if (!run.outcome.result) add_leaves(run.outcome.result.error(), reported);
  for (const Error& error : run.outcome.destructor_errors) add_leaves(error, reported);
  RC_ASSERT(reported == failures_in(run.calls));
}

RC_GTEST_PROP(JobUnderFaults, NeverReusesOrFreesMemoryUnderQueuedWork, ()) {
  const FaultedRun run = run_with_faults();
  RC_ASSERT(run.freed_too_soon == 0U);
  RC_ASSERT(run.findings == std::vector<Finding>{});
}

RC_GTEST_PROP(JobUnderFaults, SendsNothingButTeardownAfterPoisoning, ()) {
  const FaultedRun run = run_with_faults();
  const auto after = first_call_after_poisoning(run.calls);
  RC_ASSERT(run.outcome.poison_cause.has_value() == (after != run.calls.end()));
  RC_CLASSIFY(after != run.calls.end(), "poisoned");
  RC_ASSERT(std::all_of(after, run.calls.end(),
                        [](const auto& call) { return call.entry == Entry::cuCtxDestroy; }));
}

}  // namespace
}  // namespace wavelet
