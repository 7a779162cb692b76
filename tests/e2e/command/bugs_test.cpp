#include "fixture.h"

#include <misfire/finding.h>

#include <set>

namespace misfire::cli {
namespace {

struct Bug {
  const char* program;
  const char* kind;
  /// Empty if it needs no fault.
  const char* injected_call;
};

constexpr Bug kBugs[] = {{"trusts_a_failed_stream_wait", "race", "cuStreamWaitEvent"},
                         {"refills_staging_after_a_failed_wait", "host-race", "cuStreamSynchronize"},
                         {"frees_on_the_wrong_stream", "use-after-free", ""},
                         {"recycles_a_block_after_a_failed_wait", "use-after-free", "cuStreamSynchronize"},
                         {"frees_on_its_error_path_and_again_after", "double-free", "cuMemsetD32"},
                         {"keeps_a_stream_past_its_context", "stale-handle", ""},
                         {"launches_a_thread_too_many", "out-of-bounds", ""},
                         {"counts_on_fresh_memory_being_zero", "uninitialized-read", ""},
                         {"returns_without_its_pop", "context-stack", "cuMemGetInfo"},
                         {"pops_after_a_failed_push", "context-stack", "cuCtxPushCurrent"},
                         {"allocates_on_a_new_thread", "no-context", ""},
                         {"forks_after_init", "after-fork", ""},
                         {"owns_its_buffer_too_late", "leak", "cuMemsetD32"},
                         {"does_not_check_its_launch", "swallowed-error", "cuLaunchKernel"},
                         {"aborts_on_an_error", "crash", "cuInit"},
                         {"takes_any_error_for_not_ready", "hang", "cuStreamQuery"}};

class KnownBug : public Command, public testing::WithParamInterface<Bug> {};

TEST_P(KnownBug, IsFoundAndNothingElse) {
  const Result result = sweep({}, {GetParam().program, "buggy"});
  ASSERT_EQ(result.findings.size(), 1U) << result.errors;
  EXPECT_EQ(result.findings[0].kind, GetParam().kind);
  EXPECT_EQ(result.findings[0].injected_call, GetParam().injected_call);
  EXPECT_THAT(result.errors, testing::HasSubstr("bugs.cpp:"));
}

TEST_P(KnownBug, IsGoneOnceFixed) {
  const Result result = sweep({"--every-effect"}, {GetParam().program, "fixed"});
  EXPECT_EQ(result.status, 0) << result.errors;
  EXPECT_GT(result.runs, 1);
}

INSTANTIATE_TEST_SUITE_P(, KnownBug, testing::ValuesIn(kBugs),
                         [](const auto& each) { return each.param.program; });

TEST(KnownBugs, CoverEveryKind) {
  std::set<std::string> kinds;
  for (const Bug& bug : kBugs) kinds.insert(bug.kind);
  EXPECT_EQ(kinds.size(), kFindingKindCount);
}

}  // namespace
}  // namespace misfire::cli
