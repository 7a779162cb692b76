#include "fixture.h"

namespace misfire::test {
namespace {

class OutOfMemory : public Runtime {
 protected:
  const Error out_of_memory = fault_in(Entry::cuMemAlloc, CUDA_ERROR_OUT_OF_MEMORY);
};

TEST_F(OutOfMemory, TrimsTheIdleBuffersOfEveryPoolAndRetries) {
  const StagingPool staging = must(StagingPool::create(context));
  must(Pool::create(context));
  must(staging.take(kSize));
  const ReuseGuard guard = [&] {
    const PooledBuffer held = must(pool.take(kSize));
    stock(pool, {kSize});
    return must(pool.hold());
  }();
  bed.forget_calls();
  fail_next(Entry::cuMemAlloc, CUDA_ERROR_OUT_OF_MEMORY);
  const DeviceBuffer buffer = must(DeviceBuffer::allocate(context, kSize));
  EXPECT_TRUE(made("cuMemAlloc cuMemFree cuMemFreeHost cuMemAlloc"));
  EXPECT_EQ(pool.stats().deferred_buffers, 1U);
  EXPECT_FALSE(context.is_poisoned());
}

TEST_F(OutOfMemory, WaitsOnceForTheBuffersInFlightAndReclaimsThem) {
  const Pool second = must(Pool::create(context));
  must(pool.take_zeroed(kSize, stream));
  must(second.take_zeroed(kSize, stream));
  bed.forget_calls();
  fail_next(Entry::cuMemAlloc, CUDA_ERROR_OUT_OF_MEMORY);
  const DeviceBuffer buffer = must(DeviceBuffer::allocate(context, kSize));
  EXPECT_TRUE(made("cuMemAlloc cuCtxSynchronize cuMemFree cuMemFree cuMemAlloc"));
}

TEST_F(OutOfMemory, KeepsBothErrorsIfThatWaitFails) {
  must(pool.take_zeroed(kSize, stream));
  bed.forget_calls();
  fail_next(Entry::cuMemAlloc, CUDA_ERROR_OUT_OF_MEMORY);
  fail_next_wait();
  EXPECT_THAT(DeviceBuffer::allocate(context, kSize),
              FailsWith(Error::completion_failed(out_of_memory, failed_wait())));
  EXPECT_TRUE(made("cuMemAlloc cuCtxSynchronize"));
}

TEST_F(OutOfMemory, ForGoodIsWaitedForAndLeavesTheContextHealthy) {
  bed.inject("cuMemAlloc:error=out_of_memory");
  EXPECT_THAT(pool.take_zeroed(kSize), FailsWith(out_of_memory));
  EXPECT_TRUE(made("cuMemAlloc cuMemAlloc cuCtxSynchronize"));
  EXPECT_FALSE(context.is_poisoned());
  fail_next_wait();
  EXPECT_THAT(pool.take(kSize), FailsWith(Error::completion_failed(out_of_memory, failed_wait())));
  EXPECT_TRUE(context.is_poisoned());
}

TEST_F(OutOfMemory, AnotherErrorOnTheRetryPoisons) {
  bed.inject("cuMemAlloc:error=out_of_memory:when=1\ncuMemAlloc:error=unknown:when=2");
  EXPECT_THAT(pool.take(kSize), FailsWith(fault_in(Entry::cuMemAlloc)));
  EXPECT_TRUE(context.is_poisoned());
}

TEST_F(OutOfMemory, AFailedTrimKeepsBothErrors) {
  stock(pool, {kSize, kSize});
  bed.forget_calls();
  fail_next(Entry::cuMemAlloc, CUDA_ERROR_OUT_OF_MEMORY);
  fail_next(Entry::cuMemFree);
  EXPECT_THAT(DeviceBuffer::allocate(context, kSize),
              FailsWith(Error::resource_release_failed(out_of_memory, fault_in(Entry::cuMemFree))));
  EXPECT_TRUE(made("cuMemAlloc cuMemFree cuCtxSynchronize"));
  EXPECT_TRUE(keeps({.buffers = 2, .bytes = 2 * kSize}));
}

TEST_F(OutOfMemory, PoisonsAStrictContextWithNoRetry) {
  const Context strict = open({.strict = true});
  bed.forget_calls();
  fail_next(Entry::cuMemAlloc, CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_THAT(DeviceBuffer::allocate(strict, kSize), FailsWith(out_of_memory));
  EXPECT_TRUE(made("cuMemAlloc cuCtxSynchronize"));
  EXPECT_EQ(strict.poison_cause(), out_of_memory);
}

}  // namespace
}  // namespace misfire::test
