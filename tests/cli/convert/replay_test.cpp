// A run under the plan from a trace must give the answers of the run that was traced.
#include "converting.h"

#include <misfire/detail/trace_json.h>
#include <misfire/fake_driver.h>
#include <misfire/injector.h>
#include <misfire/site.h>

namespace misfire::test {
namespace {

/// It goes on whatever happens.
void stubborn_program(const Driver& driver) {
  CUcontext context = nullptr;
  CUdevice device = 0;
  (void)driver.cuInit(0);
  (void)driver.cuCtxGetDevice(&device);
  (void)driver.cuDevicePrimaryCtxRetain(&context, 0);
  (void)driver.cuCtxSetCurrent(context);
  for (int round = 0; round < 6; ++round) {
    CUdeviceptr memory = 0;
    if (driver.cuMemAlloc(&memory, 64) != CUDA_SUCCESS) continue;
    (void)driver.cuMemsetD8Async(memory, 0, 64, nullptr);
    while (driver.cuStreamQuery(nullptr) == CUDA_ERROR_NOT_READY) {
    }
    (void)driver.cuCtxSynchronize();
    (void)driver.cuMemFree(memory);
  }
  (void)driver.cuDevicePrimaryCtxRelease(0);
}

struct Recording {
  explicit Recording(std::string_view plan) {
    const FakeDriver fake{{.on_message = [](auto /*message*/) {}}};
    const Injector injector{fake.driver(), parse_plan(plan).value()};
    stubborn_program(trace(injector.driver(), [&](const TraceRecord& record) {
      text += detail::trace_json_line(record, site_name(record.site), 1);
      answers.push_back(std::string{info(record.entry).name} + ' ' + std::to_string(record.result));
    }));
    EXPECT_THAT(injector.unfired_rules(), IsEmpty()) << plan;
  }

  std::string text = detail::trace_header_line("fake");
  std::vector<std::string> answers;
};

TEST(Replay, GivesBackTheRuleThatWasInjected) {
  for (const std::string rule :
       {"cuMemAlloc:error=out_of_memory:when=3", "cuMemFree:error=unknown:when=2..6+2",
        "cuCtxSynchronize:error=illegal_address:when=2",
        "cuCtxSynchronize:error=illegal_address:sticky=no:when=2..3",
        "cuMemsetD8Async:error=launch_failed:effect=deferred:when=4",
        "cuMemsetD8Async:error=unknown:effect=deferred:when=1..3",
        "cuMemsetD8Async:error=assert:effect=deferred:sticky=no:when=2",
        "cuStreamQuery:error=not_ready:when=3", "cuMemAlloc:error=invalid_context:when=1"}) {
    EXPECT_EQ(plan_of(converted(cli::plan_from_trace, Recording{rule}.text)), rule + '\n');
  }
}

TEST(Replay, GivesTheSameAnswers) {
  std::vector<std::string> plans{"cuInit", "cuMemFree:error=999:sticky=yes:when=2",
                                 "cuMemFree:error=700:sticky=no:when=1\ncuMemAlloc:error=700:when=4"};
  for (int seed = 0; seed < 10; ++seed) plans.push_back("*,!cuInit:p=0.3\nseed=" + std::to_string(seed));
  for (const std::string& plan : plans) {
    const Recording traced{plan};
    EXPECT_EQ(Recording{converted(cli::plan_from_trace, traced.text).text}.answers, traced.answers) << plan;
  }
}

}  // namespace
}  // namespace misfire::test
