// How the runtime learns that work has finished, so that a correct program does not grow.
#include "fixture.h"

namespace misfire::test {
namespace {

class Progress : public Runtime {
 protected:
  PinnedBuffer uploading_on(const Stream& on) const {
    PinnedBuffer pinned = must(staging.take(kSize));
    must(on.upload_async(must(pool.take(kSize, on)).span(), pinned));
    return pinned;
  }

  void chain(const Stream& leader, const Stream& follower) const {
    Event event = must(Event::create(context));
    must(leader.record(event));
    must(follower.follow(event));
  }

  /// Returns a buffer with work queued on it, and gives its address.
  CUdeviceptr return_busy(const Stream& on) {
    const CUdeviceptr address = must(pool.take_zeroed(kSize, on)).span().address();
    bed.forget_calls();
    return address;
  }

  void finish_behind_its_back() {
    EXPECT_THAT(driver.cuCtxSynchronize(), Succeeds());
    bed.forget_calls();
  }

  const StagingPool staging = must(StagingPool::create(context));
  const Stream first = must(Stream::create(context));
  const Stream second = must(Stream::create(context));
  const Stream third = must(Stream::create(context));
};

TEST_F(Progress, EveryKindOfWaitCoversWhatItsStreamFollowedAtAnyRemove) {
  Event event = must(Event::create(context));
  const std::function<void()> waits[] = {
      [&] { must(third.synchronize()); }, [&] { must(third.record(event)), must(event.synchronize()); },
      [&] { must(third.record(event)), finish_behind_its_back(), must(event.is_complete()); },
      [&] { finish_behind_its_back(), must(third.is_idle()); }};
  for (const auto& wait : waits) {
    const PinnedBuffer pinned = uploading_on(first);
    chain(first, second);
    chain(second, third);
    chain(stream, third);
    EXPECT_TRUE(pinned.is_in_flight());
    wait();
    EXPECT_FALSE(pinned.is_in_flight());
  }
}

TEST_F(Progress, AWaitCoversNoWorkThatCameAfterTheRecordOrTheFollow) {
  keep_device_busy();
  Event early = must(Event::create(context));
  must(second.record(early));
  const PinnedBuffer before = uploading_on(first);
  Event event = must(Event::create(context));
  must(first.record(event));
  const PinnedBuffer after = uploading_on(first);
  must(second.follow(event));
  must(early.synchronize());
  EXPECT_TRUE(before.is_in_flight());
  must(second.synchronize());
  EXPECT_FALSE(before.is_in_flight());
  EXPECT_TRUE(after.is_in_flight());
}

TEST_F(Progress, FollowingAnOlderRecordForgetsNothingOfANewerOne) {
  Event older = must(Event::create(context));
  must(first.record(older));
  const PinnedBuffer pinned = uploading_on(first);
  chain(first, second);
  must(second.follow(older));
  must(second.synchronize());
  EXPECT_FALSE(pinned.is_in_flight());
}

TEST_F(Progress, AFollowWithNoHostMemoryStillOrdersTheStreams) {
  const PinnedBuffer pinned = uploading_on(first);
  Event event = must(Event::create(context));
  must(first.record(event));
  bed.host_memory().fail_at();
  must(second.follow(event));
  EXPECT_FALSE(bed.host_memory().is_waiting_to_fail());
  must(second.synchronize());
  EXPECT_TRUE(pinned.is_in_flight());
  EXPECT_TRUE(must(first.is_idle()));
}

TEST_F(Progress, AStreamRemembersOnlyTheLatestOfVeryManyThatItFollowed) {
  keep_device_busy();
  const PinnedBuffer oldest = uploading_on(first);
  chain(first, third);
  const PinnedBuffer next = uploading_on(second);
  chain(second, third);
  std::vector<Stream> others;
  while (others.size() < 127) chain(others.emplace_back(must(Stream::create(context))), third);
  must(third.synchronize());
  EXPECT_TRUE(oldest.is_in_flight());
  EXPECT_FALSE(next.is_in_flight());
}

TEST_F(Progress, StreamsThatFollowEachOtherLeaveNothingBehind) {
  chain(first, second);
  const std::size_t before = bed.host_memory().bytes_in_use();
  {
    const Stream one = must(Stream::create(context));
    const Stream other = must(Stream::create(context));
    chain(one, other);
    chain(other, one);
  }
  EXPECT_EQ(bed.host_memory().bytes_in_use(), before);
}

TEST_F(Progress, ATakeThatWouldAllocateAsksTheDeviceFirst) {
  for (const Stream& on : {first, stream, must(Stream::borrow(context, raw_stream()))}) {
    const CUdeviceptr address = return_busy(on);
    finish_behind_its_back();
    EXPECT_EQ(must(pool.take(kSize)).span().address(), address);
    EXPECT_TRUE(made("cuStreamIsCapturing cuStreamQuery"));
  }
  EXPECT_EQ(pool.stats().misses, 1U);
}

TEST_F(Progress, ItAsksAboutEveryStreamThatAPinnedBufferWaitsFor) {
  const DeviceBuffer target = must(DeviceBuffer::allocate(context, kSize));
  PinnedBuffer pinned = uploading_on(first);
  const std::byte* address = pinned.bytes().data();
  must(second.upload_async(target.span(), pinned));
  pinned = {};
  finish_behind_its_back();
  EXPECT_EQ(must(staging.take(kSize)).bytes().data(), address);
}

TEST_F(Progress, BuffersOfSizesThatNobodyWantsAgainBecomeIdleToo) {
  return_busy(stream);
  finish_behind_its_back();
  const PooledBuffer larger = must(pool.take(4096));
  EXPECT_EQ(pool.stats().deferred_buffers, 0U);
  EXPECT_EQ(pool.stats().retained_buffers, 1U);
}

TEST_F(Progress, AMarkerShowsProgressOnAStreamThatIsNeverIdle) {
  PooledBuffer later = must(pool.take(kSize, first));
  const CUdeviceptr address = return_busy(first);
  bed.inject("cuStreamQuery:error=not_ready\ncuEventQuery:error=not_ready:when=1");
  must(pool.trim());
  EXPECT_TRUE(made("cuStreamIsCapturing cuStreamQuery cuEventCreate cuEventRecord"));
  must(pool.trim());
  EXPECT_TRUE(made("cuEventQuery"));

  // It covers the buffer that was returned before it, and not this one.
  later = {};
  finish_behind_its_back();
  const PooledBuffer again = must(pool.take(kSize));
  EXPECT_EQ(again.span().address(), address);
  EXPECT_TRUE(made("cuEventQuery cuStreamIsCapturing cuStreamQuery cuEventRecord"));
  EXPECT_EQ(pool.stats().deferred_buffers, 1U);
}

TEST_F(Progress, AStreamWithNoHandleLeftIsAskedAboutThroughTheWholeContext) {
  CUstream raw = raw_stream();
  for (const bool is_borrowed : {false, true}) {
    const CUdeviceptr address =
        return_busy(must(is_borrowed ? Stream::borrow(context, raw) : Stream::create(context)));
    fail_next(Entry::cuEventQuery, CUDA_ERROR_NOT_READY);
    const PooledBuffer meanwhile = must(pool.take(kSize));
    EXPECT_NE(meanwhile.span().address(), address);
    EXPECT_EQ(bed.count(Entry::cuCtxRecordEvent), 1U);
    EXPECT_EQ(bed.count(Entry::cuStreamIsCapturing), 0U);
    finish_behind_its_back();
    must(pool.trim());
    EXPECT_TRUE(made("cuEventQuery cuMemFree"));
  }
}

TEST_F(Progress, AStreamIsAskedDirectlyWhileAnyHandleOnItLives) {
  const Stream kept = must(Stream::borrow(context, raw_stream()));
  return_busy(must(Stream::borrow(context, kept.handle())));
  finish_behind_its_back();
  must(pool.trim());
  EXPECT_TRUE(made("cuStreamIsCapturing cuStreamQuery cuMemFree"));
}

TEST_F(Progress, ADestroyedStreamIsNotAskedAlthoughABorrowedHandleRemains) {
  std::optional own = must(Stream::create(context));
  const Stream alias = must(Stream::borrow(context, own->handle()));
  return_busy(*own);
  own.reset();
  must(pool.trim());
  EXPECT_EQ(bed.count(Entry::cuStreamIsCapturing), 0U);
}

TEST_F(Progress, AskingLeavesACaptureValid) {
  return_busy(first);
  ASSERT_THAT(driver.cuStreamBeginCapture(first.handle(), CU_STREAM_CAPTURE_MODE_RELAXED), Succeeds());
  const PooledBuffer buffer = must(pool.take(kSize));
  CUgraph graph = nullptr;
  EXPECT_THAT(driver.cuStreamEndCapture(first.handle(), &graph), Succeeds());
  EXPECT_THAT(driver.cuGraphDestroy(graph), Succeeds());
  EXPECT_EQ(pool.stats().deferred_buffers, 1U);
}

TEST_F(Progress, AQuestionThatTheDriverDeclinesIsNoFailure) {
  return_busy(stream);
  fail_next(Entry::cuStreamIsCapturing, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  must(pool.trim());
  EXPECT_TRUE(made("cuStreamIsCapturing"));
  must(context.synchronize());
  return_busy(must(Stream::create(context)));
  fail_next(Entry::cuCtxRecordEvent, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  must(pool.trim());
  EXPECT_EQ(bed.count(Entry::cuCtxSynchronize), 0U);
  EXPECT_EQ(pool.stats().deferred_buffers, 1U);
}

TEST_F(Progress, AQuestionThatFailsIsAnErrorAndNeverAnAnswer) {
  for (const Entry entry : {Entry::cuStreamIsCapturing, Entry::cuStreamQuery, Entry::cuEventCreate,
                            Entry::cuEventRecord, Entry::cuEventQuery}) {
    const Context doomed = open();
    const Pool theirs = must(Pool::create(doomed));
    must(theirs.take_zeroed(kSize, Stream::default_of(doomed)));
    if (entry != Entry::cuStreamIsCapturing && entry != Entry::cuStreamQuery)
      fail_next(Entry::cuStreamQuery, CUDA_ERROR_NOT_READY);
    if (entry == Entry::cuEventQuery) must(theirs.trim());
    fail_next(entry);
    fail_next_wait();
    EXPECT_THAT(theirs.take(kSize), FailsWith(Error::completion_failed(fault_in(entry), failed_wait())));
    EXPECT_EQ(theirs.stats(), (PoolStats{.misses = 2, .deferred_buffers = 1}));
  }
}

}  // namespace
}  // namespace misfire::test
