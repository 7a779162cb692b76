// The wavelet job's properties that need no view inside the driver, under generated fault plans.
#include <gtest/gtest.h>
#include <misfire/fake_driver.h>
#include <misfire/injector.h>
#include <misfire/testing/generators.h>

#include <algorithm>

#include "examples/job_failures.h"
#include "examples/small_image.h"
#include "support/hardware.h"
#include "wavelet/job.h"

namespace wavelet {
namespace {

using namespace misfire;

bool tells_of(const Error* error, const TraceRecord& call) {
  if (error == nullptr) return false;
  return (error->call() == info(call.entry).name && error->code() == call.result) ||
         tells_of(error->primary(), call) || tells_of(error->secondary(), call);
}

bool tells_of(const Outcome& outcome, const TraceRecord& call) {
  return (!outcome.result && tells_of(&outcome.result.error(), call)) ||
         std::ranges::any_of(outcome.destructor_errors,
                             [&](const Error& error) { return tells_of(&error, call); });
}

void check_outcome(const Outcome& outcome, const std::vector<TraceRecord>& calls) {
  if (outcome.result) {
    RC_ASSERT(Expectation(small_image(), kLevels).is_met_by(*outcome.result));
  } else {
    RC_ASSERT(comes_from_a_fault(outcome.result.error()));
  }
  bool a_wait_has_failed = false;
  for (const TraceRecord& call : calls) {
    RC_ASSERT(!a_wait_has_failed || call.entry == Entry::cuCtxDestroy);
    if (call.result == CUDA_SUCCESS || ends_parameters(call)) continue;
    const bool may_be_retried =
        info(call.entry).call_class == CallClass::alloc && call.result == CUDA_ERROR_OUT_OF_MEMORY;
    RC_ASSERT(may_be_retried || tells_of(outcome, call));
    if (call.entry == Entry::cuCtxSynchronize) a_wait_has_failed = true;
  }
  RC_ASSERT(!a_wait_has_failed || outcome.poison_cause.has_value());
}

void expect_the_properties(const std::function<Driver()>& make_driver) {
  const auto job = [](const Driver& driver) { return run_job(driver, small_image(), kLevels); };
  std::vector<Entry> aims = calls_made_by(job, {.driver = make_driver()});
  // Only recovery makes these.
  aims.insert(aims.end(), 3, Entry::cuCtxSynchronize);
  const rc::Gen<Plan> plans = any_plan(std::move(aims));
  EXPECT_TRUE(rc::check([&] {
    const Injector injector{make_driver(), *plans};
    const TraceLog log{injector.driver()};
    const Outcome outcome = job(log.driver());
    RC_PRE(!injector.injections().empty());
    check_outcome(outcome, log.records());
  }));
}

TEST(InjectedJobOnFake, IsRightOrSaysWhyAndStopsAtAFailedWait) {
  expect_the_properties([] { return FakeDriver{{.on_message = [](std::string_view) {}}}.driver(); });
}

TEST(InjectedJobOnGpu, IsRightOrSaysWhyAndStopsAtAFailedWait) {
  MISFIRE_REAL_DRIVER_OR_SKIP(driver);
  expect_the_properties([&] { return driver; });
}

}  // namespace
}  // namespace wavelet
