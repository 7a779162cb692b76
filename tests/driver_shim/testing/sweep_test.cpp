#include <misfire/runtime.h>
#include <misfire/testing.h>

#include "programs.h"

namespace misfire::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using Outcome = SweepRun::Outcome;

auto IsFinding(FindingKind kind, const std::string& plan) {
  return AllOf(Field(&Finding::kind, kind), Field(&Finding::plan, plan));
}

TEST(Sweep, FailsEveryCallBeforeAfterAndDeferred) {
  const SweepReport report = sweep([](const Driver& cu) { return fill_and_read(cu); });
  EXPECT_THAT(report, HasNoFindings());
  // Seven calls fail in two ways each, and two of them queue work.
  EXPECT_EQ(report.runs.size(), 16U);
  EXPECT_EQ(report.count(Outcome::survived), 5U)
      << "the releases are not checked, and one meets a deferred fault";
  EXPECT_EQ(report.count(Outcome::not_fired), 0U);
  EXPECT_THAT(report.runs,
              Contains(Field(&SweepRun::plan, "cuMemsetD32:error=illegal_address:effect=deferred:when=1")));
}

TEST(Sweep, FindsASwallowedErrorAndItsPlanShowsItAgain) {
  const SweepReport report = sweep([](const Driver& cu) { return fill_and_read(cu, false); });
  ASSERT_THAT(report.findings,
              Contains(IsFinding(FindingKind::swallowed_error, "cuMemsetD32:error=unknown:when=1")));
  EXPECT_EQ(report.findings.back().injected_call, "cuMemsetD32");

  const Testbed bed{report.findings.back().plan};
  EXPECT_NE(fill_and_read(bed.driver(), false), 7U);
}

TEST(Sweep, FindsALeakedGraphWhereItWasFirstCreated) {
  for (const bool brings_graph : {false, true}) {
    const SweepReport report = sweep([&](const Driver& cu) {
      const Finally context = open_context(cu);
      CUdeviceptr memory = 0;
      const Finally freed = allocate(cu, memory);
      CUgraph graph = nullptr;
      CUstream stream = CU_STREAM_PER_THREAD;
      if (brings_graph) check(cu.cuGraphCreate(&graph, 0));
      check(brings_graph ? cu.cuStreamBeginCaptureToGraph(stream, graph, nullptr, nullptr, 0,
                                                          CU_STREAM_CAPTURE_MODE_RELAXED)
                         : cu.cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
      check(cu.cuStreamEndCapture(stream, &graph));
      check(cu.cuCtxSynchronize());
      check(cu.cuGraphDestroy(graph));
    });
    ASSERT_THAT(report.findings, ElementsAre(Field(&Finding::kind, FindingKind::leak)));
    EXPECT_EQ(report.findings[0].steps[0].call, brings_graph ? "cuGraphCreate" : "cuStreamEndCapture");
  }
}

TEST(Sweep, FindsALeakOnceWhateverLeadsToIt) {
  const SweepReport report = sweep([](const Driver& cu) {
    const Finally context = open_context(cu);
    CUdeviceptr kept = 0;
    CUdeviceptr leaked = 0;
    const Finally freed = allocate(cu, kept);
    check(cu.cuMemAlloc(&leaked, 64));
    check(cu.cuMemsetD8(leaked, 0, 64));
    check(cu.cuMemsetD8(kept, 0, 4));
    (void)cu.cuMemFree(leaked);
  });
  ASSERT_THAT(report.findings, ElementsAre(IsFinding(FindingKind::leak, "cuMemsetD8:error=unknown:when=1")));
  EXPECT_EQ(report.findings[0].runs, 4U);
  EXPECT_THAT(to_string(report.findings[0]), AllOf(HasSubstr("64 bytes of device memory"),
                                                   HasSubstr("created   cuMemAlloc    sweep_test.cpp:")));
}

void keep_a_buffer_when_the_wait_fails(const Driver& cu, bool has_work) {
  const Finally context = open_context(cu);
  CUdeviceptr other = 0;
  CUdeviceptr kept = 0;
  const Finally freed = allocate(cu, other);
  check(cu.cuMemAlloc(&kept, 4));
  const CUresult filled = cu.cuMemsetD8(has_work ? kept : other, 0, 4);
  if (filled == CUDA_SUCCESS) check(cu.cuCtxSynchronize());
  (void)cu.cuMemFree(kept);
  check(filled);
}

TEST(Sweep, LetsAProgramKeepOnlyWhatHadWorkPendingWhenAWaitFailed) {
  EXPECT_THAT(sweep([](const Driver& cu) { keep_a_buffer_when_the_wait_fails(cu, true); }), HasNoFindings());
  EXPECT_THAT(sweep([](const Driver& cu) { keep_a_buffer_when_the_wait_fails(cu, false); }),
              HasFinding(FindingKind::leak));
}

TEST(Sweep, StopsALoopOnAFatalError) {
  const SweepReport report = sweep([](const Driver& cu) {
    const Finally context = open_context(cu);
    while (cu.cuStreamQuery(nullptr) != CUDA_SUCCESS) {
    }
  });
  ASSERT_THAT(report.findings,
              ElementsAre(IsFinding(FindingKind::hang, "cuStreamQuery:error=illegal_address:when=1")));
  EXPECT_EQ(report.findings[0].steps[0].call, "cuStreamQuery");
}

/// Retries a failed fill, and does not check the retry.
unsigned retry_unchecked(const Driver& cu) {
  const Finally context = open_context(cu);
  CUdeviceptr word = 0;
  const Finally freed = allocate(cu, word);
  if (cu.cuMemsetD32(word, 7, 1) != CUDA_SUCCESS)
    (void)cu.cuMemsetD8(word, 7, 1), (void)cu.cuMemsetD8(word + 1, 0, 3);
  unsigned value = 0;
  check(cu.cuMemcpyDtoH(&value, word, sizeof value));
  return value;
}

TEST(Sweep, AtDepthTwoAlsoFailsTheCleanUp) {
  EXPECT_THAT(sweep(retry_unchecked), HasNoFindings());
  EXPECT_THAT(sweep(retry_unchecked, {.depth = 2}).findings,
              Contains(IsFinding(FindingKind::swallowed_error,
                                 "cuMemsetD32:error=unknown:when=1\ncuMemsetD8:error=unknown:when=1")));
}

TEST(Sweep, TakesTheFirstCallsAndTheLastAtASite) {
  const auto ask_ten_times = [](const Driver& cu) {
    int version = 0;
    for (int round = 0; round < 10; ++round) check(cu.cuDriverGetVersion(&version));
  };
  std::vector<std::uint64_t> failed;
  const auto note = [&](const Plan& plan) {
    if (!plan.rules.empty() && plan.rules[0].terms().effect == Effect::before)
      failed.push_back(plan.rules[0].terms().when.first);
  };
  EXPECT_THAT(sweep(ask_ten_times, {.per_site = 2, .on_run = note}), HasNoFindings());
  EXPECT_THAT(failed, ElementsAre(1, 2, 10));
}

TEST(Sweep, DoesNotCompareAValueThatIsNotStable) {
  int runs = 0;
  const SweepReport report =
      sweep([&](const Driver& cu) { return fill_and_read(cu) + static_cast<unsigned>(++runs); });
  EXPECT_THAT(report, HasNoFindings());
  EXPECT_THAT(report.notes, ElementsAre(HasSubstr("not stable")));
}

TEST(Sweep, ThatCouldInjectNothingDoesNotPass) {
  const SweepReport idle = sweep([](const Driver&) { return true; });
  EXPECT_THAT(idle.error, HasSubstr("without making a driver call"));
  EXPECT_THAT(idle, Not(HasNoFindings()));
  const SweepReport failing = sweep([](const Driver& cu) { return cu.cuCtxSynchronize(); });
  EXPECT_THAT(failing.error, HasSubstr("with no fault injected"));
  EXPECT_THAT(failing.runs, IsEmpty());
}

Result<std::array<std::byte, 8>> fill_pooled(const Driver& driver, bool holds) {
  const auto context = Context::create(driver, {.on_destructor_error = [](const Error&) {}});
  const auto pool = context.and_then([](const Context& made) { return Pool::create(made); });
  if (!pool) return fail(pool.error());
  const Stream stream = Stream::default_of(*context);
  std::array<std::byte, 8> bytes{};
  const auto guard = holds ? std::optional{pool->hold()} : std::nullopt;
  const auto buffer = pool->take(bytes.size());
  if (!buffer) return fail(buffer.error());
  Status status = stream.fill(buffer->span(), std::byte{3});
  if (status) status = stream.download(bytes, buffer->span());
  if (status) status = stream.fill(buffer->span(), std::byte{0});
  if (!status) return fail(status.error());
  return bytes;
}

TEST(Sweep, InWhichNoFaultFiredDoesNotPass) {
  std::optional<Driver> kept;
  const SweepReport report = sweep([&](const Driver& driver) {
    if (!kept) kept = driver;
    return kept->cuInit(0);
  });
  EXPECT_THAT(report, testing::Not(HasNoFindings()));
  EXPECT_THAT(report.unjudged, testing::ElementsAre(testing::StartsWith("no fault fired in any run")));

  const SweepReport infallible = sweep([](const Driver& driver) {
    const char* name = nullptr;
    return driver.cuGetErrorName(CUDA_SUCCESS, &name);
  });
  EXPECT_THAT(infallible.unjudged, testing::ElementsAre("the program made no call that can fail"));
  EXPECT_THAT(SweepReport{.complete = false}, testing::Not(HasNoFindings()));
}

TEST(Sweep, NamesEachCallThatItCouldNotTest) {
  int version = 0;
  const SweepReport report = sweep([&](const Driver& driver) {
    return (version != 0 || driver.cuDriverGetVersion(&version) == CUDA_SUCCESS) &&
           driver.cuInit(0) == CUDA_SUCCESS;
  });
  EXPECT_THAT(
      report.notes,
      testing::ElementsAre(testing::StartsWith("no fault fired in cuDriverGetVersion at sweep_test.cpp:")));
}

TEST(Sweep, FindsNothingInCodeThatUsesTheRuntimeRightly) {
  const SweepReport report =
      sweep([](const Driver& driver) { return fill_pooled(driver, true); }, {.depth = 2});
  EXPECT_THAT(report, HasNoFindings());
  EXPECT_GT(report.count(Outcome::reported), 50U);
}

TEST(Sweep, NamesTheLineThatCalledTheRuntime) {
  unsigned unchecked_line = 0;
  const SweepReport report = sweep([&](const Driver& driver) -> Result<std::array<std::byte, 8>> {
    const Context context =
        MISFIRE_TRY(Context::create(driver, {.on_destructor_error = [](const Error&) {}}));
    const Pool pool = MISFIRE_TRY(Pool::create(context));
    const Stream stream = Stream::default_of(context);
    const auto buffer = MISFIRE_TRY(pool.take(8, stream));
    MISFIRE_TRY(stream.fill(buffer.span(), std::byte{1}));
    unchecked_line = __LINE__ + 1;
    (void)stream.fill(buffer.span(), std::byte{2});
    std::array<std::byte, 8> bytes{};
    MISFIRE_TRY(stream.download(bytes, buffer.span()));
    return bytes;
  });
  ASSERT_THAT(report.findings, ElementsAre(Field(&Finding::kind, FindingKind::swallowed_error)));
  EXPECT_EQ(report.findings[0].steps.back().site, "sweep_test.cpp:" + std::to_string(unchecked_line));
}

TEST(Sweep, ReportsAHazardThatNeedsNoFaultWithoutAPlan) {
  const SweepReport report = sweep([](const Driver& driver) { return fill_pooled(driver, false); });
  ASSERT_THAT(report.findings, ElementsAre(IsFinding(FindingKind::use_after_free, "")));
  EXPECT_EQ(report.findings[0].injected_call, "");
}

}  // namespace
}  // namespace misfire::test
