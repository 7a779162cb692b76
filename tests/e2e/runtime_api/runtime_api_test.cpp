// The command on programs that use the Runtime API.
#include "base/files.h"
#include "fixture.h"

#include <misfire/detail/text.h>

namespace misfire::cli {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr std::size_t kLongestFile = std::size_t{1} << 20;

class RuntimeApi : public Command {
 protected:
  RuntimeApi() { subject = MISFIRE_BIN "/runtime_subject"; }

  std::string codes_with(const std::string& rule) { return run({"--inject", rule}, {"tells_codes"}).output; }

  /// Such as "(runtime_subject.cu:12)", for the line that ends in this comment.
  static std::string place_of(const std::string& comment) {
    return '(' + line_of(comment, "runtime_subject.cu") + ')';
  }
  static std::string line_of(const std::string& comment, const std::string& file = "runtime_bugs.cu") {
    const std::string source = read_file(MISFIRE_TEST_DATA "/../runtime_api/" + file, kLongestFile);
    const std::size_t found = source.find("// " + comment + '\n');
    EXPECT_NE(found, std::string::npos) << comment;
    return file + ':' + std::to_string(1 + std::ranges::count(source.substr(0, found), '\n'));
  }
};

TEST_F(RuntimeApi, AnswersAsNvidiasLibraryDid) {
  const std::string recorded = read_file(MISFIRE_RUNTIME_ANSWERS, kLongestFile);
  std::string expected;
  for (const std::string_view line : text::lines_of(recorded)) {
    if (!line.empty() && !line.starts_with("unmodelled")) expected.append(line).push_back('\n');
  }
  ASSERT_GT(text::lines_of(expected).size(), 800);
  subject = MISFIRE_BIN "/runtime_questions";
  EXPECT_EQ(run({}, {"--modelled"}).output, expected);
}

TEST_F(RuntimeApi, AnswersAsNvidiasLibraryDidWithNoDevice) {
  subject = MISFIRE_BIN "/runtime_questions";
  const std::string answers = run({"--inject", "devices=0"}, {"unmodelled_hidden_devices"}).output;
  EXPECT_THAT(answers, HasSubstr("cudaGetDeviceCount(&n)\t100"));
  EXPECT_THAT(read_file(MISFIRE_RUNTIME_ANSWERS, kLongestFile), HasSubstr(answers));
}

class RuntimeBugs : public RuntimeApi {
 protected:
  RuntimeBugs() { subject = MISFIRE_BIN "/runtime_bugs"; }
};

TEST_F(RuntimeBugs, AreNamedByTheirLinesInAPlainRun) {
  EXPECT_THAT(run({}, {"reads_a_download_too_soon", "buggy"}).errors, HasSubstr(line_of("early read")));
  EXPECT_THAT(run({}, {"reverses_without_a_barrier", "buggy"}).errors,
              AllOf(HasSubstr(line_of("store to the tile")), HasSubstr(line_of("load from the tile"))));
}

TEST_F(RuntimeBugs, GoUnseenWhenTheirChecksAreOff) {
  EXPECT_EQ(run({"--host-read-checks", "none"}, {"reads_a_download_too_soon", "buggy"}).status, 0);
  EXPECT_EQ(run({"--kernel-checks", "0"}, {"reverses_without_a_barrier", "buggy"}).status, 0);
  EXPECT_THAT(run({"--host-read-checks", "some"}, {}).errors,
              HasSubstr("takes none, filled-pages or all-pages"));
}

TEST_F(RuntimeBugs, ThatOnlyASweepLooksForComeWithALineThatShowsThemAgain) {
  const Words program{"reads_half_a_page_too_soon", "buggy"};
  EXPECT_EQ(run({}, program).status, 0);
  EXPECT_THAT(sweep({}, program).errors, HasSubstr("misfire run --host-read-checks all-pages -- "));
  EXPECT_EQ(run({"--host-read-checks", "all-pages"}, program).status, 1);
}

TEST_F(RuntimeBugs, IncludeComputingOnALostResultOnlyIfNoCheckEverSeesTheError) {
  const Result result = sweep({}, {"checks_two_launches_at_once", "fixed"});
  EXPECT_EQ(result.status, 0) << result.errors;
  EXPECT_GT(result.runs, 3);
  EXPECT_THAT(sweep({}, {"checks_two_launches_at_once", "buggy"}).errors,
              HasSubstr("uninitialized-read: kernel square computed from"));
}

TEST_F(RuntimeBugs, DoNotIncludeCheckingOnlyTheLastError) {
  const Result result = sweep({}, {"checks_only_the_last_error", "fixed"});
  EXPECT_EQ(result.status, 0) << result.errors;
  EXPECT_GT(result.runs, 3);
}

TEST_F(RuntimeBugs, ThatHangNameTheCallOfEachThread) {
  const Result result = run({"--timeout", "2s"}, {"waits_for_a_callback_that_needs_its_lock", "buggy"});
  EXPECT_THAT(result.errors, AllOf(testing::ContainsRegex("stuck in +cudaStreamSynchronize on thread 1"),
                                   testing::ContainsRegex("stuck in +cudaDeviceSynchronize on thread 2")));
}

TEST_F(RuntimeApi, PassesACarefulProgramAndFailsEachOfItsCallsOnce) {
  const Result result = sweep({}, {"careful"});
  EXPECT_EQ(result.status, 0) << result.errors;
  // The clean run, five calls, and a device fault under the launch.
  EXPECT_EQ(result.runs, 7);
  EXPECT_THAT(read("report.json"), AllOf(HasSubstr("cudaMemset:error=unknown"), Not(HasSubstr("cuMem"))));
}

TEST_F(RuntimeApi, FindsAnUncheckedLaunchAtItsOwnLine) {
  const Result result = sweep({}, {"ignores_a_launch"});
  EXPECT_THAT(result.findings,
              ElementsAre(Reported{"swallowed-error", "cudaLaunchKernel",
                                   "cudaLaunchKernel:error=launch_out_of_resources:when=1"}));
  EXPECT_THAT(result.errors,
              HasSubstr("cudaLaunchKernel -> cudaErrorLaunchOutOfResources    ignores_a_launch " +
                        place_of("unchecked launch")));
}

TEST_F(RuntimeApi, FindsALeakAtItsOwnLineAndNotInTheHeadersTemplate) {
  const Result result = sweep({}, {"leaks_on_error"});
  EXPECT_THAT(result.findings,
              ElementsAre(Reported{"leak", "cudaMalloc", "cudaMalloc:error=memory_allocation:when=3"}));
  EXPECT_THAT(result.errors, AllOf(HasSubstr("100 bytes of device memory"),
                                   HasSubstr(place_of("lost allocation")), Not(HasSubstr("cuda_runtime.h"))));
}

TEST_F(RuntimeApi, NamesTheKernelsAndTheLinesOfARace) {
  const Result result = run({}, {"races"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.errors,
              AllOf(HasSubstr("race: "),
                    HasSubstr("cudaLaunchKernel math::add<int>    races " + place_of("first racer")),
                    HasSubstr(place_of("second racer")), HasSubstr("zeroed " + place_of("allocation"))));
}

TEST_F(RuntimeApi, SweepsTheDriverCallsOfAProgramThatUsesBoth) {
  const Result result = sweep({}, {"uses_both_apis"});
  ASSERT_EQ(result.findings.size(), 1);
  EXPECT_EQ(result.findings[0].injected_call, "cuMemsetD8");
  EXPECT_THAT(result.errors, HasSubstr(place_of("unchecked driver call")));
}

TEST_F(RuntimeApi, TakesRulesByRuntimeNamesAndCodes) {
  EXPECT_EQ(codes_with("cudaMalloc:error=memory_allocation:when=1"), "0 2 0 0 2 0 0\n");
  EXPECT_EQ(codes_with("cudaMalloc:min-bytes=1KiB"), "0 2 0 0 2 0 0\n");
  EXPECT_EQ(codes_with("cudaLaunchKernel:error=cudaErrorInvalidConfiguration:kernel=math::add"),
            "0 0 0 0 0 9 0\n");
  EXPECT_EQ(codes_with("cudaLaunchKernel:kernel=other"), "0 0 0 0 0 0 0\n");
  EXPECT_EQ(codes_with("cudaLaunchKernel:effect=deferred"), "0 0 0 0 0 0 700\n");
  EXPECT_EQ(codes_with("cudaMemset:error=illegal_address"), "0 0 0 700 700 700 700\n");
}

TEST_F(RuntimeApi, CountsACallAtOneLevelOnly) {
  EXPECT_EQ(codes_with("@alloc:when=1+2"), "0 2 0 0 2 0 0\n");
  EXPECT_EQ(codes_with("cudaMalloc,cuMemAlloc:when=3"), "0 0 0 0 0 0 0\n");
  EXPECT_EQ(codes_with("*,!cudaMalloc:when=2"), "0 0 0 999 999 0 0\n");
}

TEST_F(RuntimeApi, LetsARuleForTheDriverReachTheCallsThatItMakes) {
  EXPECT_EQ(codes_with("cuMemAlloc:when=1"), "0 2 0 0 2 0 0\n");
  EXPECT_EQ(codes_with("cuInit"), "100 100 100 100 100 100 100\n");
}

TEST_F(RuntimeApi, RefusesADriverOlderThanItself) {
  EXPECT_EQ(codes_with("driver-version=12.4"), "35 35 35 35 35 35 35\n");
}

TEST_F(RuntimeApi, TracesTheProgramsOwnCallsAndGivesAPlanBack) {
  const Result failed = run({"--inject", "cuMemAlloc:when=1", "--trace", path("t.jsonl")}, {"tells_codes"});
  EXPECT_THAT(
      read("t.jsonl"),
      AllOf(HasSubstr(R"("size":4096},"result":"cudaErrorMemoryAllocation","code":2,"injected":true)"),
            HasSubstr(R"("gridDim":{"x":1,"y":1,"z":1})"), HasSubstr(R"("kernel":"_ZN4math3add)"),
            Not(HasSubstr(R"("call":"cuMem)"))));
  const std::string plan = misfire({"plan", "--from-trace", path("t.jsonl")}).output;
  EXPECT_THAT(plan, testing::EndsWith("injected.\ncudaMalloc:error=memory_allocation:when=1\n"));
  EXPECT_EQ(run({"--plan", write("t.plan", plan)}, {"tells_codes"}).output, failed.output);
}

TEST_F(RuntimeApi, TakesSuppressionsByRuntimeNames) {
  EXPECT_EQ(sweep({"--write-suppressions", path("known.supp")}, {"ignores_a_launch"}).status, 1);
  EXPECT_EQ(sweep({"--suppress", path("known.supp")}, {"ignores_a_launch"}).status, 0) << read("known.supp");
}

TEST_F(RuntimeApi, FindsNothingInAForkedChildThatOnlyExits) {
  const Result result = run({}, {"forks_a_child_that_exits"});
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.errors, IsEmpty());
}

TEST_F(RuntimeApi, RefusesByNameWhatItDoesNotServe) {
  const Result result = run({}, {"imports_memory"});
  EXPECT_EQ(result.output, "801\n");
  EXPECT_THAT(result.errors, HasSubstr("note: cudaImportExternalMemory: Misfire's libcudart does not serve"));
}

TEST_F(RuntimeApi, SaysThatARuleCannotFireInNvidiasLibrary) {
  subject = kSubject;
  EXPECT_THAT(run({"--cudart", "nvidia", "--inject", "cudaMalloc"}, {"careful"}).errors,
              HasSubstr("add --cudart misfire"));
  EXPECT_THAT(read("report.json"), HasSubstr("--cudart"));
}

TEST_F(RuntimeApi, KeepsWhatTheUserPreloadsInFront) {
  const Result result = shell("LD_PRELOAD=libm.so.6 ASAN_OPTIONS=verify_asan_link_order=0 '" + kMisfire +
                              "' run -- printenv LD_PRELOAD");
  EXPECT_THAT(result.output,
              testing::MatchesRegex("libm.so.6:.*libcudart.so.13:.*libcudart.so.12:.*libmisfire-jit.so\n"));
}

class Cuda12 : public Command {
 protected:
  Cuda12() { subject = MISFIRE_BIN "/cuda12_subject"; }

  static std::string kernel_with(const std::string& head, const std::string& body) {
    return ".version 8.0\n.target " + head + "\n.visible .entry idle() {\n" + body + "ret;\n}\n";
  }
};

TEST_F(Cuda12, HasItsOwnStructuresAndSignatures) {
  const std::string expected =
      "codes 0 0 0 0 0 0\nversion 12090\nproperties 1032: major 9, multiprocessors 132, reserved shared "
      "memory 1024\nattributes 24: type 3\n";
  EXPECT_EQ(run({}, {}).output, expected);
  EXPECT_EQ(run({"--inject", "driver-version=12.0"}, {}).output, expected);
}

TEST_F(Cuda12, HasACodeOfItsOwnForABadShape) {
  EXPECT_EQ(run({}, {kernel_with("sm_75\n.address_size 64", "")}).output, "launches 0 9 1\n");
}

TEST_F(Cuda12, DoesNotPassAProgramWhoseKernelHasNoImage) {
  const Result result = run({}, {kernel_with("sm_120\n.address_size 64", "")});
  EXPECT_EQ(result.status, 125);
  EXPECT_THAT(result.errors, HasSubstr("refused to run these kernels: idle"));
}

TEST_F(Cuda12, RefusesDynamicParallelismByName) {
  const Result result =
      run({}, {kernel_with("sm_75\n.address_size 64\n.extern .func __cudaCDP2DeviceSynchronize();",
                           "call __cudaCDP2DeviceSynchronize, ();\n")});
  EXPECT_EQ(result.status, 125);
  EXPECT_THAT(result.errors, HasSubstr("dynamic parallelism"));
}

}  // namespace
}  // namespace misfire::cli
