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
  /// Whether it is one of runtime_bugs.cu, and what it needs besides.
  bool is_on_runtime = false;
  const char* option = nullptr;
};

/// AddressSanitizer ends the program at that read.
constexpr const char* kReadOfFreedHostMemory =
    std::string_view{MISFIRE_SANITIZERS}.find("address") == std::string_view::npos ? "use-after-free"
                                                                                   : "crash";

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
                         {"takes_any_error_for_not_ready", "hang", "cuStreamQuery"},
                         {"reads_a_download_too_soon", "host-race", "", true},
                         {"reads_half_a_page_too_soon", "host-race", "", true},
                         {"reads_managed_memory_too_soon", "host-race", "", true},
                         {"frees_a_graphs_source", kReadOfFreedHostMemory, "", true},
                         {"returns_from_a_graphs_source", kReadOfFreedHostMemory, "", true},
                         {"reverses_without_a_barrier", "kernel-race", "", true},
                         {"takes_a_warp_to_run_in_step", "kernel-race", "", true},
                         {"publishes_without_a_fence", "kernel-race", "", true},
                         {"waits_in_one_branch", "divergent-barrier", "", true},
                         {"counts_on_shared_memory_being_zero", "uninitialized-read", "", true},
                         {"launches_on_the_wrong_device", "wrong-device", "", true, "--inject=devices=2"},
                         {"records_on_the_wrong_device", "wrong-device", "", true, "--inject=devices=2"},
                         {"falls_back_while_capturing", "capture-left-open", "cudaMemsetAsync", true},
                         {"retries_without_clearing", "stale-error", "cudaMalloc", true},
                         {"falls_back_without_clearing", "stale-error", "cudaHostAlloc", true},
                         {"never_waits_for_its_kernel", "swallowed-error", "cudaLaunchKernel", true},
                         {"keeps_its_events", "leak", "", true, "--leak-check"}};

class KnownBug : public Command, public testing::WithParamInterface<Bug> {
 protected:
  Result sweep_form(const char* form, Words options = {}) {
    if (GetParam().is_on_runtime) subject = MISFIRE_BIN "/runtime_bugs";
    if (GetParam().option != nullptr) options.emplace_back(GetParam().option);
    return sweep(options, {GetParam().program, form});
  }
};

TEST_P(KnownBug, IsFoundAndNothingElse) {
  const Result result = sweep_form("buggy");
  ASSERT_EQ(result.findings.size(), 1U) << result.errors;
  EXPECT_EQ(result.findings[0].kind, GetParam().kind);
  EXPECT_EQ(result.findings[0].injected_call, GetParam().injected_call);
  EXPECT_THAT(result.errors, testing::HasSubstr(GetParam().is_on_runtime ? "runtime_bugs.cu:" : "bugs.cpp:"));
}

TEST_P(KnownBug, IsGoneOnceFixed) {
  const Result result = sweep_form("fixed", {"--every-effect"});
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
