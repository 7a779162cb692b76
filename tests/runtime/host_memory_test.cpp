#include "fixture.h"

namespace misfire::test {
namespace {

class HostMemory : public Runtime {
 protected:
  /// Fails each host allocation of `step` in turn, until it gets through.
  void expect_each_failure_reported(const std::function<Status()>& step) {
    FailingMemory& memory = bed.host_memory();
    for (std::uint64_t nth = 1;; ++nth) {
      memory.fail_at(nth);
      const Status status = step();
      if (memory.is_waiting_to_fail()) {
        memory.recover();
        EXPECT_THAT(status, Succeeds());
        EXPECT_GT(nth, 1U) << "the step allocates nothing";
        break;
      }
      EXPECT_THAT(status, FailsWith(Error::host_allocation_failed()));
    }
    EXPECT_FALSE(context.is_poisoned());
    EXPECT_TRUE(keeps({}));
  }
};

TEST_F(HostMemory, RunningOutStrandsNoContext) {
  const std::size_t before = bed.host_memory().bytes_in_use();
  expect_each_failure_reported([&] { return status_of(Context::create(driver, wired())); });
  expect_each_failure_reported([&] { return status_of(Context::borrow_primary(driver, wired())); });
  EXPECT_EQ(bed.count(Entry::cuCtxCreate) + bed.count(Entry::cuDevicePrimaryCtxRetain), 2U);
  EXPECT_EQ(bed.host_memory().bytes_in_use(), before);
}

TEST_F(HostMemory, RunningOutComesBeforeTheDriverMakesAnything) {
  std::vector<Stream> streams;
  expect_each_failure_reported(
      [&] { return Stream::create(context).map([&](const Stream& own) { streams.push_back(own); }); });
  expect_each_failure_reported(
      [&] { return status_of(Module::load(context, std::string{kAddOnePtx} + "\n")); });
  expect_each_failure_reported([&] { return status_of(Pool::create(context)); });
  PooledBuffer buffer;
  expect_each_failure_reported(
      [&] { return pool.take(kSize).map([&](PooledBuffer taken) { buffer = std::move(taken); }); });
  EXPECT_TRUE(made("cuStreamCreate cuModuleLoadData cuMemAlloc"));
  expect_each_failure_reported([&] { return status_of(Stream::borrow(context, streams.at(0).handle())); });
  expect_each_failure_reported([&] { return status_of(StagingPool::create(context)); });
  expect_each_failure_reported([&] { return status_of(pool.hold()); });
  const Module module = must(Module::load(context, kAddOnePtx));
  expect_each_failure_reported([&] { return status_of(module.kernel("add_one")); });
}

TEST_F(HostMemory, RunningOutWhileAskingTheDeviceLosesNothing) {
  keep_device_busy();
  must(pool.take_zeroed(kSize, stream));
  expect_each_failure_reported([&] { return pool.trim(); });
  EXPECT_EQ(pool.stats().deferred_buffers, 1U);
}

TEST_F(HostMemory, RunningOutComesBeforeTheWork) {
  int runs = 0;
  expect_each_failure_reported(
      [&] { return status_of(run_stage(context, [&] { return ++runs, Status{}; })); });
  expect_each_failure_reported([&] {
    return status_of(
        QueuedExecution::submit(pool, stream, {}, [&](auto) { return ++runs, ExecutionCounters{}; }));
  });
  expect_each_failure_reported([&] {
    return status_of(QueuedExecution::submit(pool, {}, [&](auto) { return ++runs, ExecutionCounters{}; }));
  });
  EXPECT_EQ(runs, 3);
}

TEST_F(HostMemory, AnEventThatCannotBeCachedIsDestroyed) {
  bed.host_memory().fail_from();
  EXPECT_THAT(Event::create(context), FailsWith(Error::host_allocation_failed()));
  EXPECT_TRUE(made("cuEventCreate cuEventDestroy"));
  fail_next(Entry::cuEventDestroy);
  EXPECT_THAT(Event::create(context), FailsWith(Error::resource_release_failed(
                                          Error::host_allocation_failed(), fault_in(Entry::cuEventDestroy))));
  EXPECT_TRUE(made("cuEventCreate cuEventDestroy cuCtxSynchronize"));
  EXPECT_TRUE(keeps({.handles = 1}));
}

TEST_F(HostMemory, BuffersThatCannotBeCachedAreFreed) {
  keep_device_busy();
  PooledBuffer plain = must(pool.take(kSize));
  PooledBuffer last = must(pool.take(kSize));
  for (int count = 0; count < 2; ++count) must(pool.take_zeroed(kSize, stream));
  must(stream.synchronize());
  bed.forget_calls();
  bed.host_memory().fail_from();
  EXPECT_THAT(std::move(plain).recycle(), FailsWith(Error::host_allocation_failed()));
  EXPECT_TRUE(made("cuMemFree cuMemFree cuMemFree"));
  last = {};
  EXPECT_TRUE(sunk({Error::host_allocation_failed()}));
}

TEST_F(HostMemory, DeferringABufferAndReturningAnEventAllocateNothing) {
  const ReuseGuard guard = must(pool.hold());
  std::uint64_t before = 0;
  {
    const PooledBuffer buffer = busy_buffer();
    const Event event = must(Event::create(context));
    before = bed.host_memory().allocations();
  }
  EXPECT_EQ(bed.host_memory().allocations(), before);
  EXPECT_EQ(pool.stats().deferred_buffers, 1U);
}

}  // namespace
}  // namespace misfire::test
