// Kernels, streams and the host that wait for each other through memory.
#include "driver_shim/hazards/checked_gpu.h"

#include <misfire/detail/suspended_watchers.h>

#include <atomic>
#include <thread>

namespace misfire {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::StartsWith;

// The flag is the first word at `a`, and the data the second.
const std::string kAwaitFlag =
    ".reg .pred up; again: ld.volatile.u32 r, [a]; setp.ne.u32 up, r, 0; @!up bra again;";
const std::string kAwaitLock =
    ".reg .pred up; again: atom.cas.b32 r, [a], 1, 2; setp.ne.u32 up, r, 0; @!up bra again;";
const std::string kPublish = "st.u32 [a+4], 7; membar.sys; st.volatile.u32 [a], 1;";
const std::string kDoubleData = "ld.u32 r, [a+4]; add.u32 r, r, r; st.u32 [a+8], r;";

/// Has a zeroed page of pinned memory.
struct FlagGpu : CheckedGpu {
  explicit FlagGpu(FakeOptions options = {}) : CheckedGpu{std::move(options)} {
    std::fill_n(host, kBytes / 4, 0);
  }

  [[nodiscard]] std::atomic_ref<unsigned> word(std::size_t index) const {
    return std::atomic_ref{host[index]};
  }
  void await_word(std::size_t index, unsigned value) const {
    while (word(index) != value) std::this_thread::sleep_for(100us);
  }

  unsigned* host = pinned();
  CUdeviceptr mapped = reinterpret_cast<CUdeviceptr>(host);
};

TEST(Progress, AHostThatPollsSeesTheFlagAndMayUseWhatItPublishes) {
  FlagGpu gpu{{.work_grace = 2ms}};
  gpu.run(kStore, gpu.buffer, gpu.one);
  gpu.run(kPublish, gpu.mapped, gpu.one);
  gpu.await_word(0, 1);
  EXPECT_EQ(gpu.host[1], 7U);
  gpu.run(kLoad, gpu.buffer, gpu.two);
  EXPECT_THAT(gpu.findings(), IsEmpty());
}

TEST(Progress, AHostThatPollsByCopyingSeesTheFlagAtItsThirdTry) {
  CheckedGpu gpu;
  gpu.run(kPublish, gpu.buffer, gpu.one);
  EXPECT_THAT((std::vector{gpu.read(gpu.buffer), gpu.read(gpu.buffer), gpu.read(gpu.buffer)}),
              ElementsAre(0, 0, 1));
  EXPECT_EQ(gpu.read(gpu.buffer + 4), 7U);
  EXPECT_THAT(gpu.findings(), IsEmpty());
}

TEST(Progress, ReadingEachResultTooEarlyIsNotPolling) {
  CheckedGpu gpu;
  for (int round = 0; round < 5; ++round) {
    gpu.run(kAtomic, gpu.buffer, gpu.one);
    EXPECT_EQ(gpu.read(gpu.buffer), 0U);
  }
  EXPECT_THAT(gpu.findings(), testing::Contains(StartsWith("race")));
}

TEST(Progress, WorkThatTheHostCannotSeeStaysQueued) {
  FlagGpu gpu{{.work_grace = 0ms}};
  ok(gpu.cu.cuMemsetD32Async(gpu.buffer, 5, 1, gpu.two));
  gpu.run(kPublish, gpu.mapped, gpu.one);
  gpu.await_word(0, 1);
  EXPECT_TRUE(gpu.fake.is_in_use(gpu.buffer, 4));
}

TEST(Progress, AQueryLeavesASpinningKernelRunning) {
  FlagGpu gpu{{.work_grace = std::nullopt}};
  gpu.run(kAwaitFlag + kDoubleData, gpu.mapped, gpu.one);
  for (int query = 0; query < 6; ++query) EXPECT_EQ(gpu.cu.cuStreamQuery(gpu.one), CUDA_ERROR_NOT_READY);
  gpu.host[1] = 21;
  gpu.word(0) = 1;
  EXPECT_EQ(gpu.cu.cuStreamQuery(gpu.one), CUDA_SUCCESS);
  EXPECT_EQ(gpu.host[2], 42U);
  EXPECT_THAT(gpu.findings(), IsEmpty());
}

TEST(Progress, WhatTheHostWritesBeforeItRaisesAFlagIsNoRace) {
  FlagGpu gpu{{.work_grace = std::nullopt}};
  ok(gpu.cu.cuStreamWaitValue32_v2(gpu.one, gpu.mapped, 1, CU_STREAM_WAIT_VALUE_EQ));
  ok(gpu.cu.cuMemcpyHtoDAsync(gpu.buffer, gpu.host + 1, 4, gpu.one));
  gpu.host[1] = 21;
  gpu.word(0) = 1;
  EXPECT_THAT(gpu.findings(), IsEmpty());
  EXPECT_EQ(gpu.read(gpu.buffer), 21U);
}

TEST(Progress, AnotherThreadCanCallAndCopyWhileAKernelSpins) {
  FlagGpu gpu{{.work_grace = std::nullopt}};
  gpu.run(kPublish, gpu.mapped, gpu.one);
  gpu.run(kAwaitFlag + kDoubleData, gpu.buffer, gpu.one);
  const std::jthread other{[&] {
    gpu.await_word(0, 1);
    ok(gpu.cu.cuCtxSetCurrent(gpu.context));
    const unsigned words[] = {1, 4};
    ok(gpu.cu.cuMemcpyHtoDAsync(gpu.buffer, words, sizeof words, gpu.two));
    ok(gpu.cu.cuStreamSynchronize(gpu.two));
  }};
  ok(gpu.cu.cuStreamSynchronize(gpu.one));
  EXPECT_EQ(gpu.read(gpu.buffer + 8), 8U);
  EXPECT_THAT(gpu.findings(), IsEmpty());
}

TEST(Progress, AFlagOrdersTwoStreamsInEitherOrderOfQueueing) {
  for (const std::string& await : {kAwaitFlag, kAwaitLock, std::string{}}) {
    for (const bool is_producer_first : {true, false}) {
      CheckedGpu gpu;
      const CUdeviceptr fresh = gpu.allocate(16);
      ok(gpu.cu.cuMemsetD32(fresh, 0, 1));
      ok(gpu.cu.cuCtxSynchronize());
      if (is_producer_first) gpu.run(kPublish, fresh, gpu.one);
      if (await.empty()) ok(gpu.cu.cuStreamWaitValue32_v2(gpu.two, fresh, 1, CU_STREAM_WAIT_VALUE_GEQ));
      gpu.run(await + kDoubleData, fresh, gpu.two);
      gpu.run(kDoubleData, fresh, gpu.two);
      if (!is_producer_first) gpu.run(kPublish, fresh, gpu.one);
      ok(gpu.cu.cuStreamSynchronize(gpu.two));
      EXPECT_EQ(gpu.read(fresh + 8), 14U) << await;
      EXPECT_THAT(gpu.findings(), IsEmpty()) << await;
    }
  }
}

TEST(Progress, AFlagDoesNotOrderWhatItsWriterDoesLater) {
  CheckedGpu gpu;
  gpu.run(kPublish, gpu.buffer, gpu.one);
  gpu.run(kStore, gpu.buffer + 4, gpu.one);
  gpu.run(kAwaitFlag + kDoubleData, gpu.buffer, gpu.two);
  EXPECT_THAT(gpu.findings(), ElementsAre(StartsWith("race")));
}

TEST(Progress, AKernelAndTheHostTakeTurns) {
  constexpr unsigned kTurns = 50;
  FlagGpu gpu{{.work_grace = 2ms}};
  gpu.run(
      ".reg .pred go; .reg .u32 n; mov.u32 n, 1; again: ld.volatile.u32 r, [a]; setp.ne.u32 go, r, n; @go "
      "bra again;"
      "st.volatile.u32 [a+4], n; add.u32 n, n, 1; setp.le.u32 go, n, 50; @go bra again;",
      gpu.mapped, gpu.one);
  for (unsigned turn = 1; turn <= kTurns; ++turn) {
    gpu.word(0) = turn;
    gpu.await_word(1, turn);
  }
  EXPECT_THAT(gpu.findings(), IsEmpty());
}

TEST(Progress, AHostFunctionCanReleaseAKernelAndBeReleasedByOne) {
  FlagGpu gpu{{.host_function_grace = 1h, .work_grace = 2ms}};
  const CUhostFn relay = [](void* data) {
    const auto& own = *static_cast<FlagGpu*>(data);
    own.word(0) = 1;
    own.await_word(4, 1);
  };
  ok(gpu.cu.cuLaunchHostFunc(gpu.one, relay, &gpu));
  gpu.run(kAwaitFlag + "st.volatile.u32 [a+16], 1;", gpu.mapped, gpu.two);
  ok(gpu.cu.cuStreamSynchronize(gpu.two));
  ok(gpu.cu.cuStreamSynchronize(gpu.one));
  EXPECT_EQ(gpu.word(4), 1U);
}

TEST(Progress, AtomicsOfAKernelAndOfTheHostAddUp) {
  FlagGpu gpu{{.work_grace = 0ms}};
  gpu.run(
      ".reg .pred go; mov.u32 r, 0; again: red.sys.add.u32 [a], 1; add.u32 r, r, 1; setp.lt.u32 go, r, "
      "20000; @go bra again;"
      "st.volatile.u32 [a+4], 1;",
      gpu.mapped, gpu.one);
  unsigned added = 0;
  for (; gpu.word(1) == 0; ++added) ++gpu.word(0);
  EXPECT_EQ(gpu.word(0), added + 20000);
}

TEST(Progress, AKernelThatNothingReleasesStillTimesOut) {
  CheckedGpu gpu{{.kernel_budget = 300'000}};
  gpu.run(kAwaitFlag, gpu.buffer, gpu.one);
  EXPECT_EQ(gpu.cu.cuStreamSynchronize(gpu.one), CUDA_ERROR_LAUNCH_TIMEOUT);
}

TEST(Progress, AFaultEndsAKernelThatAnotherThreadIsRunning) {
  FlagGpu gpu{{.work_grace = std::nullopt}};
  gpu.run("st.volatile.u32 [a+4], 1;" + kAwaitFlag, gpu.mapped, gpu.one);
  const std::jthread other{[&] {
    gpu.await_word(1, 1);
    gpu.cu.hooks().fault_device(CUDA_ERROR_ILLEGAL_ADDRESS);
  }};
  EXPECT_EQ(gpu.cu.cuStreamSynchronize(gpu.one), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_EQ(gpu.fake.counts().queued_work, 0U);
}

TEST(Progress, FinishingLeavesAStreamThatWaitsInVain) {
  const CheckedGpu gpu;
  ok(gpu.cu.cuStreamWaitValue32_v2(gpu.one, gpu.buffer, 1, CU_STREAM_WAIT_VALUE_EQ));
  gpu.fake.finish_work();
  EXPECT_EQ(gpu.fake.counts().queued_work, 1U);
  gpu.fake.recover();
  EXPECT_EQ(gpu.fake.counts().queued_work, 0U);
}

// If each round paid the grace period, this would outlast the test's time limit.
TEST(Progress, ALoopPaysTheGracePeriodOnce) {
  const FakeGpu gpu{{.host_function_grace = 250ms}};
  std::atomic<int> calls = 0;
  const CUhostFn count = [](void* data) {
    auto& counter = *static_cast<std::atomic<int>*>(data);
    ++counter;
    counter.notify_one();
  };
  for (int round = 0; round < 3000; ++round) {
    ok(gpu.cu.cuLaunchHostFunc(nullptr, count, &calls));
    calls.wait(round);
  }
  ok(gpu.cu.cuCtxSynchronize());
  EXPECT_EQ(calls, 3000);
}

TEST(Progress, WatchedWorkGoesOnAfterASuspension) {
  FlagGpu gpu{{.work_grace = 20ms}};
  gpu.run(kPublish, gpu.mapped, gpu.one);
  { const detail::SuspendedWatchers suspended{gpu.fake}; }
  gpu.await_word(0, 1);
  EXPECT_EQ(gpu.host[1], 7U);
}

}  // namespace
}  // namespace misfire
