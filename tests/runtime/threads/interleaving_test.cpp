#include "runtime/fixture.h"
#include "worker.h"

namespace misfire::test {
namespace {

class Interleaving : public Runtime {
 protected:
  Interleaving() { bed.forget_calls(); }

  [[nodiscard]] Status fill() const { return stream.fill(buffer.span(), std::byte{1}); }
  [[nodiscard]] Status launch() const { return add_one(stream, buffer.span()); }
  [[nodiscard]] Status failing_launch() {
    fail_next(Entry::cuLaunchKernel);
    return launch();
  }

  const DeviceBuffer buffer = must(DeviceBuffer::allocate(context, kSize));
  const Error failed_launch = fault_in(Entry::cuLaunchKernel);
};

TEST_F(Interleaving, HealthyOperationsRunSideBySide) {
  const ParkedCall filling = bed.park(Entry::cuMemsetD8Async, ParkAt::exit);
  Worker filler{[&] { return fill(); }};
  filling.wait();
  EXPECT_THAT(launch(), Succeeds());
  EXPECT_THAT(status_of(pool.take(kSize)), Succeeds());
  EXPECT_THAT(context.synchronize(), Succeeds());
  filling.resume();
  EXPECT_THAT(filler.join(), Succeeds());
}

TEST_F(Interleaving, RecoveryLetsAdmittedSubmissionsFinishBeforeItWaits) {
  const ParkedCall filling = bed.park(Entry::cuMemsetD8Async);
  const ParkedCall launching = bed.park(Entry::cuLaunchKernel, ParkAt::exit);
  const ParkedCall recovery = bed.park(Entry::cuCtxSynchronize);
  Worker filler{[&] { return fill(); }};
  filling.wait();
  Worker launcher{[&] { return failing_launch(); }};
  launching.wait();
  launching.resume();
  launcher.settle();
  EXPECT_FALSE(recovery.has_arrived());
  filling.resume();
  recovery.resume();
  EXPECT_THAT(filler.join(), Succeeds());
  EXPECT_THAT(launcher.join(), FailsWith(failed_launch));
  EXPECT_TRUE(made("cuMemsetD8Async cuLaunchKernel cuCtxSynchronize"));
}

TEST_F(Interleaving, NothingIsAdmittedDuringRecoveryAndThenOnlyIfItSucceeded) {
  for (const bool wait_fails : {false, true}) {
    if (wait_fails) fail_next_wait();
    const ParkedCall recovery = bed.park(Entry::cuCtxSynchronize, ParkAt::exit);
    Worker launcher{[&] { return failing_launch(); }};
    recovery.wait();
    Worker filler{[&] { return fill(); }};
    Worker waiter{[&] { return stream.synchronize(); }};
    filler.settle();
    waiter.settle();
    EXPECT_TRUE(made("cuLaunchKernel"));
    recovery.resume();

    const Error error = wait_fails ? Error::completion_failed(failed_launch, failed_wait()) : failed_launch;
    EXPECT_THAT(launcher.join(), FailsWith(error));
    for (Worker* late : {&filler, &waiter}) {
      EXPECT_EQ(error_in(late->join()), wait_fails ? std::optional{refusal(error)} : std::nullopt);
    }
    bed.forget_calls();
  }
}

TEST_F(Interleaving, TwoFailuresAtOnceEachGetAWaitAndTheGateOpensAfterBoth) {
  fail_next(Entry::cuMemsetD8Async);
  const ParkedCall filling = bed.park(Entry::cuMemsetD8Async, ParkAt::exit);
  const ParkedCall launching = bed.park(Entry::cuLaunchKernel, ParkAt::exit);
  const ParkedCall second_wait = bed.park(Entry::cuCtxSynchronize, ParkAt::entry, 2);
  Worker filler{[&] { return fill(); }};
  Worker launcher{[&] { return failing_launch(); }};
  filling.wait();
  launching.wait();
  filling.resume();
  launching.resume();
  second_wait.wait();
  Worker late{[&] { return stream.synchronize(); }};
  for (const Worker* worker : {&filler, &launcher, &late}) worker->settle();
  EXPECT_EQ(bed.count(Entry::cuStreamSynchronize), 0U);
  second_wait.resume();

  EXPECT_THAT(filler.join(), FailsWith(fault_in(Entry::cuMemsetD8Async)));
  EXPECT_THAT(launcher.join(), FailsWith(failed_launch));
  EXPECT_THAT(late.join(), Succeeds());
  EXPECT_EQ(bed.count(Entry::cuCtxSynchronize), 2U);
}

TEST_F(Interleaving, ABlockedWaitDoesNotHoldUpRecovery) {
  Event event = must(Event::create(context));
  must(stream.record(event));
  const std::pair<Entry, std::function<Status()>> waits[] = {
      {Entry::cuCtxSynchronize, [&] { return context.synchronize(); }},
      {Entry::cuStreamSynchronize, [&] { return stream.synchronize(); }},
      {Entry::cuEventSynchronize, [&] { return event.synchronize(); }}};
  for (const auto& [entry, wait] : waits) {
    const ParkedCall waiting = bed.park(entry);
    Worker waiter{wait};
    waiting.wait();
    EXPECT_THAT(failing_launch(), FailsWith(failed_launch));
    waiting.resume();
    EXPECT_THAT(waiter.join(), Succeeds());
  }
}

TEST_F(Interleaving, AStatefulFailurePoisonsBeforeItsWait) {
  fail_next(Entry::cuMemAlloc);
  const ParkedCall recovery = bed.park(Entry::cuCtxSynchronize);
  Worker taker{[&] { return status_of(pool.take(kSize)); }};
  recovery.wait();
  EXPECT_THAT(status_of(pool.hold()), FailsWith(refusal(fault_in(Entry::cuMemAlloc))));
  recovery.resume();
  EXPECT_THAT(taker.join(), FailsWith(fault_in(Entry::cuMemAlloc)));
}

TEST_F(Interleaving, AWaitProvesNothingIfTheContextWasPoisonedMeanwhile) {
  const ParkedCall waiting = bed.park(Entry::cuStreamSynchronize, ParkAt::exit);
  Worker waiter{[&] { return stream.synchronize(); }};
  waiting.wait();
  poison(context);
  waiting.resume();
  EXPECT_THAT(waiter.join(), FailsWith(refusal()));
}

TEST_F(Interleaving, RecyclingChecksPoisonAgainAfterItsWait) {
  ReuseGuard guard = must(pool.hold());
  (void)busy_buffer();
  const ParkedCall waiting = bed.park(Entry::cuCtxSynchronize, ParkAt::exit);
  Worker recycler{[&] { return std::move(guard).synchronize_and_release(); }};
  waiting.wait();
  poison(context);
  waiting.resume();
  EXPECT_THAT(recycler.join(), FailsWith(refusal()));
  EXPECT_TRUE(keeps({.buffers = 1, .bytes = kSize, .holds = 1}));
}

TEST_F(Interleaving, AWaitDoesNotCoverACopyQueuedAfterItBegan) {
  PinnedBuffer pinned = must(must(StagingPool::create(context)).take(kSize));
  const ParkedCall waiting = bed.park(Entry::cuCtxSynchronize, ParkAt::exit);
  Worker waiter{[&] { return context.synchronize(); }};
  waiting.wait();
  EXPECT_THAT(stream.upload_async(buffer.span(), pinned), Succeeds());
  waiting.resume();
  EXPECT_THAT(waiter.join(), Succeeds());
  EXPECT_TRUE(pinned.is_in_flight());
}

TEST_F(Interleaving, APoolAllocatesAndEvictsOutsideItsLock) {
  const Pool keeps_nothing = must(Pool::create(context, {.max_idle_buffers = 0}));
  const ParkedCall allocating = bed.park(Entry::cuMemAlloc);
  const ParkedCall freeing = bed.park(Entry::cuMemFree);
  Worker user{[&] { return must(keeps_nothing.take(kSize)).recycle(); }};
  allocating.wait();
  EXPECT_EQ(keeps_nothing.stats(), PoolStats{.misses = 1});
  allocating.resume();
  freeing.wait();
  EXPECT_EQ(keeps_nothing.stats(), (PoolStats{.misses = 1, .evictions = 1}));
  freeing.resume();
  EXPECT_THAT(user.join(), Succeeds());
}

TEST_F(Interleaving, TheGateIsNotHeldWhileAStagesWorkRuns) {
  const auto work = [&] { return Worker{[&] { return failing_launch(); }}.join(); };
  EXPECT_THAT(status_of(run_stage(context, work)), FailsWith(failed_launch));
}

TEST_F(Interleaving, TwoThreadsLoadOneImageOnce) {
  const auto load = [&] { return status_of(Module::load(context, std::string{kAddOnePtx} + "\n")); };
  const ParkedCall loading = bed.park(Entry::cuModuleLoadData);
  Worker first{load};
  loading.wait();
  Worker second{load};
  second.settle();
  loading.resume();
  for (Worker* loader : {&first, &second}) EXPECT_THAT(loader->join(), Succeeds());
  EXPECT_TRUE(made("cuModuleLoadData"));
}

}  // namespace
}  // namespace misfire::test
