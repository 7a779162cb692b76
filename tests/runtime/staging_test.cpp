#include "fixture.h"

namespace misfire::test {
namespace {

class Staging : public Runtime {
 protected:
  PinnedBuffer uploading_from(const StagingPool& source) {
    PinnedBuffer pinned = must(source.take(kSize));
    std::ranges::fill(pinned.bytes(), std::byte{5});
    must(own.upload_async(target.span(), pinned));
    bed.forget_calls();
    return pinned;
  }

  const Stream own = must(Stream::create(context));
  const DeviceBuffer target = must(DeviceBuffer::allocate(context, kSize));
  const StagingPool staging = must(StagingPool::create(context));
};

TEST_F(Staging, ABufferIsNotHandedOutWhileACopyMayUseIt) {
  const std::byte* address = uploading_from(staging).bytes().data();
  PinnedBuffer second = must(staging.take(kSize));
  EXPECT_NE(second.bytes().data(), address);
  must(own.download_async(second, target.span()));
  must(own.synchronize());
  EXPECT_EQ(second.bytes().back(), std::byte{5});
  EXPECT_EQ(must(staging.take(kSize)).bytes().data(), address);
  must(staging.trim());
  EXPECT_EQ(staging.stats(), (PoolStats{.high_water_bytes = kSize, .hits = 1, .misses = 2}));
}

TEST_F(Staging, OnlyAWaitThatBeganAfterTheCopyEndsItsFlight) {
  Event event = must(Event::create(context));
  must(own.record(event));
  const PinnedBuffer pinned = uploading_from(staging);
  must(event.synchronize());
  EXPECT_TRUE(must(event.is_complete()));
  must(stream.synchronize());
  EXPECT_TRUE(pinned.is_in_flight());
  must(own.record(event));
  bed.inject("cuStreamQuery,cuEventQuery:error=not_ready:when=1..2");
  EXPECT_FALSE(must(own.is_idle()) || must(event.is_complete()));
  EXPECT_TRUE(pinned.is_in_flight());
  must(event.synchronize());
  EXPECT_FALSE(pinned.is_in_flight());
}

TEST_F(Staging, CopiesOnTwoStreamsNeedAWaitForTheWholeContext) {
  const DeviceBuffer second_target = must(DeviceBuffer::allocate(context, kSize));
  PinnedBuffer pinned = uploading_from(staging);
  must(own.upload_async(target.span(), pinned));
  must(stream.upload_async(second_target.span(), pinned));
  must(stream.synchronize());
  EXPECT_TRUE(pinned.is_in_flight());
  must(context.synchronize());
  EXPECT_FALSE(pinned.is_in_flight());
}

TEST_F(Staging, ACopyThatFailsHasBeenWaitedFor) {
  PinnedBuffer pinned = uploading_from(staging);
  bed.inject("cuMemcpyHtoDAsync:error=unknown:effect=after");
  EXPECT_THAT(own.upload_async(target.span(), pinned), FailsWith(fault_in(Entry::cuMemcpyHtoDAsync)));
  EXPECT_FALSE(pinned.is_in_flight());
}

TEST_F(Staging, ACopyThatFailsStaysInFlightIfTheGatesWaitFails) {
  PinnedBuffer pinned = must(staging.take(kSize));
  bed.inject("cuMemcpyHtoDAsync:error=unknown:effect=after");
  fail_next_wait();
  EXPECT_THAT(own.upload_async(target.span(), pinned),
              FailsWith(Error::completion_failed(fault_in(Entry::cuMemcpyHtoDAsync), failed_wait())));
  EXPECT_TRUE(pinned.is_in_flight());
}

TEST_F(Staging, AWaitThatFailsEndsNoFlight) {
  PinnedBuffer pinned = uploading_from(staging);
  Event event = must(Event::create(context));
  must(own.record(event));
  bed.inject("cuStreamSynchronize,cuCtxSynchronize:error=unknown");
  for (const Status& status :
       {own.synchronize(), event.synchronize(), status_of(own.is_idle()), status_of(event.is_complete())}) {
    EXPECT_THAT(status, FailsWith(CUDA_ERROR_UNKNOWN));
  }
  EXPECT_TRUE(pinned.is_in_flight());
}

TEST_F(Staging, APoolWaitsForItsCopiesBeforeItFrees) {
  uploading_from(must(StagingPool::create(context)));
  EXPECT_TRUE(made("cuCtxSynchronize cuMemFreeHost"));
}

TEST_F(Staging, APoolFreesNothingIfThatWaitFails) {
  fail_next_wait();
  uploading_from(must(StagingPool::create(context)));
  EXPECT_TRUE(made("cuCtxSynchronize"));
  EXPECT_TRUE(sunk({failed_wait()}));
  EXPECT_TRUE(keeps({.buffers = 1, .bytes = kSize}));
}

}  // namespace
}  // namespace misfire::test
