// Traces as hardware would give them.
#include "convert/call_order.h"
#include "converting.h"

#include <fmt/core.h>

#include <map>

namespace misfire::test {
namespace {

struct Made {
  const char* call;
  int code = 0;
  const char* site = "app+0x10";
  int thread = 1;
  int process = 1;
  /// 0 for the process's next.
  int sequence = 0;
};

cli::Conversion from_calls(const std::vector<Made>& calls) {
  std::string text = "{\"format\":1,\"driver\":\"real\"}\n";
  std::map<int, int> counts;
  for (const Made& made : calls) {
    const int count = ++counts[made.process];
    text += fmt::format(R"({{"sequence":{},"process":{},"thread":{},"call":"{}","code":{},"site":"{}",)"
                        R"("start_ns":0,"duration_ns":0}})"
                        "\n",
                        made.sequence == 0 ? count : made.sequence, made.process, made.thread, made.call,
                        made.code, made.site);
  }
  return converted(cli::plan_from_trace, text);
}

/// An 'x' is an allocation that fails.
std::string plan_for_pattern(std::string_view marks) {
  std::vector<Made> calls;
  for (const char mark : marks) calls.push_back({"cuMemAlloc", mark == 'x' ? 2 : 0});
  return plan_of(from_calls(calls));
}

TEST(FromTrace, RunsOfFailuresBecomeRanges) {
  EXPECT_EQ(plan_for_pattern(".xxx."), "cuMemAlloc:error=out_of_memory:when=2..4\n");
  EXPECT_EQ(plan_for_pattern("x.x.x."), "cuMemAlloc:error=out_of_memory:when=1..5+2\n");
  EXPECT_EQ(plan_for_pattern("x..x"),
            "cuMemAlloc:error=out_of_memory:when=1\ncuMemAlloc:error=out_of_memory:when=4\n");
}

TEST(FromTrace, ADeviceFaultIsOneRuleAtTheCallThatMetIt) {
  const auto conversion = from_calls({{"cuLaunchKernel"},
                                      {"cuCtxSynchronize"},
                                      {"cuLaunchKernel"},
                                      {"cuCtxSynchronize", 719},
                                      {"cuMemFree", 719},
                                      {"cuStreamCreate", 46},
                                      {"cuCtxDestroy"}});
  EXPECT_EQ(plan_of(conversion), "cuCtxSynchronize:error=launch_failed:when=2\n");
  EXPECT_THAT(conversion.warnings, IsEmpty());
}

TEST(FromTrace, NotReadyAndProbesGiveNoRules) {
  const auto conversion = from_calls({{"cuCtxGetDevice", 201},
                                      {"cuModuleGetGlobal", 500},
                                      {"cuPointerGetAttribute", 1},
                                      {"cuEventQuery", 600}});
  EXPECT_EQ(plan_of(conversion), "");
  EXPECT_THAT(conversion.text, HasSubstr("# cuCtxGetDevice:error=invalid_context:when=1\n"));
  EXPECT_THAT(conversion.warnings, ElementsAre(HasSubstr("has no failures")));
  EXPECT_EQ(plan_of(from_calls({{"cuInit", 3}, {"cuDeviceGet", 3}})),
            "cuInit:error=not_initialized:when=1\n");
}

TEST(FromTrace, AFailedPollDoesNotDependOnTheNumberOfPolls) {
  EXPECT_EQ(
      plan_of(from_calls(
          {{"cuLaunchKernel"}, {"cuStreamQuery", 600}, {"cuStreamQuery", 600}, {"cuStreamQuery", 700}})),
      "cuStreamQuery:error=illegal_address:when=1\n");
  EXPECT_EQ(plan_of(from_calls({{"cuLaunchKernel"},
                                {"cuStreamQuery", 600},
                                {"cuStreamQuery"},
                                {"cuLaunchKernel"},
                                {"cuStreamQuery", 600},
                                {"cuCtxGetCurrent"},
                                {"cuStreamQuery", 700}})),
            "cuLaunchKernel:error=illegal_address:effect=deferred:when=2\n");
}

TEST(FromTrace, CountsCallsInTheOrderInWhichTheyBegan) {
  const auto conversion = from_calls({{.call = "cuCtxSynchronize", .code = 999, .thread = 2, .sequence = 2},
                                      {.call = "cuCtxSynchronize", .sequence = 1}});
  EXPECT_EQ(plan_of(conversion), "cuCtxSynchronize:error=unknown:when=2\n");
  EXPECT_THAT(conversion.warnings, ElementsAre(HasSubstr("several threads")));
}

TEST(FromTrace, CountsBySiteOnlyWhereThreadsOrProcessesShareACall) {
  EXPECT_EQ(plan_of(from_calls({{"cuMemAlloc"}, {"cuMemAlloc", 2, "app+0x20"}})),
            "cuMemAlloc:error=out_of_memory:when=2\n");
  for (const Made& other : {Made{"cuMemAlloc", 2, "app+0x20", 2}, Made{"cuMemAlloc", 2, "app+0x20", 1, 2}}) {
    const auto conversion = from_calls({{"cuMemAlloc"}, other});
    EXPECT_EQ(plan_of(conversion), "cuMemAlloc:error=out_of_memory:site=app+0x20:when=1\n");
    EXPECT_THAT(conversion.warnings, IsEmpty());
  }
  EXPECT_EQ(plan_of(from_calls({{"cuMemAlloc"}, {"cuMemAlloc", 2, "0x7f0010", 2}})),
            "cuMemAlloc:error=out_of_memory:when=2\n");
}

TEST(FromTrace, EachProcessHasItsOwnCounts) {
  const Made failure{"cuMemAlloc", 2};
  const auto both = from_calls({failure, {.call = "cuMemAlloc", .code = 2, .process = 2}});
  EXPECT_EQ(plan_of(both), "cuMemAlloc:error=out_of_memory:when=1\n");
  EXPECT_THAT(both.warnings, IsEmpty());

  const auto after_exec = from_calls({failure, {.call = "cuMemAlloc", .sequence = 1}});
  EXPECT_EQ(plan_of(after_exec), plan_of(both));
  EXPECT_THAT(after_exec.warnings, ElementsAre(HasSubstr("every process gets the plan")));
}

TEST(FromTrace, WarnsOfCallsThatAreMissingOrUnknown) {
  EXPECT_THAT(from_calls({{.call = "cuMemAlloc", .code = 2, .sequence = 2},
                          {.call = "cuFuture", .code = 1, .sequence = 3}})
                  .warnings,
              ElementsAre(HasSubstr("no call 'cuFuture'"), HasSubstr("never returned")));
}

TEST(FromTrace, HoldsBackOnlySoManyCallsForOneThatHangs) {
  cli::CallOrder order;
  std::uint64_t sequence = 1;
  do {
    order.add({.sequence = ++sequence});
  } while (!order.take(false));
  EXPECT_EQ(sequence, cli::CallOrder::kMostHeld + 2);
  EXPECT_FALSE(order.is_exact());
}

TEST(FromTrace, KeepsToThePlanLimits) {
  const std::string long_site(kMaxPlanBytes / 2, 'a');
  const std::string other_site(kMaxPlanBytes / 2, 'b');
  const auto conversion =
      from_calls({{"cuMemAlloc", 2, long_site.c_str()}, {"cuMemAlloc", 2, other_site.c_str(), 2}});
  EXPECT_EQ(parse_plan(conversion.text).value().rules.size(), 1U);
  EXPECT_THAT(conversion.warnings, ElementsAre(HasSubstr("later ones are left out")));
}

}  // namespace
}  // namespace misfire::test
