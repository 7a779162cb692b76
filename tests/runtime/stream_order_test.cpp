#include "fixture.h"

namespace misfire::test {
namespace {

class StreamOrder : public Runtime {
 protected:
  StreamOrder() { keep_device_busy(); }

  /// Returns a buffer with work still queued on it, and gives its address.
  CUdeviceptr return_busy(const Stream& on) const {
    return must(pool.take_zeroed(kSize, on)).span().address();
  }

  const Stream own = must(Stream::create(context));
  const Stream other = must(Stream::create(context));
};

TEST_F(StreamOrder, ABoundBufferGoesAtOnceToItsOwnStreamOnly) {
  const CUdeviceptr address = return_busy(own);
  const PooledBuffer others[] = {must(pool.take(kSize)), must(pool.take(kSize, other)),
                                 must(pool.take(kSize + 1, own))};
  for (const PooledBuffer& buffer : others) EXPECT_NE(buffer.span().address(), address);
  bed.forget_calls();
  const PooledBuffer again = must(pool.take(kSize, own));
  EXPECT_EQ(again.span().address(), address);
  EXPECT_THAT(add_one(other, again.span()),
              FailsWith(Error::invalid_argument("the buffer was taken for another stream")));
  EXPECT_TRUE(made(""));
}

TEST_F(StreamOrder, ABoundBufferThatWouldWasteTooMuchIsPassedOver) {
  const CUdeviceptr large = must(pool.take_zeroed(4096, own)).span().address();
  EXPECT_NE(return_busy(own), large);
}

TEST_F(StreamOrder, ABoundBufferNeedNotWaitForAHold) {
  const ReuseGuard guard = must(pool.hold());
  EXPECT_EQ(return_busy(own), return_busy(own));
}

TEST_F(StreamOrder, AHoldKeepsABoundBufferFromOtherUsersAfterItsStreamIsDone) {
  const ReuseGuard guard = must(pool.hold());
  const CUdeviceptr address = return_busy(own);
  must(own.synchronize());
  EXPECT_NE(must(pool.take(kSize)).span().address(), address);
}

TEST_F(StreamOrder, ZeroBytesTakeNoBoundBuffer) {
  return_busy(own);
  EXPECT_EQ(must(pool.take(0, own)).span().address(), 0U);
}

TEST_F(StreamOrder, APoisonedPoolNeitherGivesNorKeepsBoundBuffers) {
  PooledBuffer lent = must(pool.take_zeroed(kSize, own));
  return_busy(own);
  poison(context);
  EXPECT_THAT(pool.take(kSize, own), FailsWith(refusal()));
  EXPECT_THAT(std::move(lent).recycle(), FailsWith(refusal()));
  EXPECT_TRUE(keeps({.buffers = 1, .bytes = kSize}));
}

TEST_F(StreamOrder, APoolWithNoHandleEndsWithItsLastBoundBuffer) {
  std::optional<Pool> brief = must(Pool::create(context));
  PooledBuffer first = must(brief->take_zeroed(kSize, own));
  PooledBuffer last = must(brief->take_zeroed(kSize, own));
  bed.forget_calls();
  brief.reset();
  first = {};
  EXPECT_TRUE(made(""));
  last = {};
  EXPECT_TRUE(made("cuCtxSynchronize cuMemFree cuMemFree"));
}

TEST_F(StreamOrder, StreamsThatAreNotOursDoNotBind) {
  for (const Stream& foreign : {stream, must(Stream::borrow(context, own.handle()))})
    EXPECT_NE(return_busy(foreign), return_busy(foreign));
}

TEST_F(StreamOrder, ANewStreamWithAnOldHandleIsAnotherStream) {
  const auto with_the_same_handle = [&] {
    answer_next(Entry::cuStreamCreate, [&](Call& call, const Driver&) {
      *call.argument<CUstream*>(0) = own.handle();
      return CUDA_SUCCESS;
    });
    answer_next(Entry::cuStreamDestroy, [](Call&, const Driver&) { return CUDA_SUCCESS; });
    return must(Stream::create(context));
  };
  const CUdeviceptr first = return_busy(own);
  const CUdeviceptr second = return_busy(with_the_same_handle());
  EXPECT_NE(second, first);
  EXPECT_THAT(return_busy(with_the_same_handle()), testing::Not(testing::AnyOf(first, second)));
}

TEST_F(StreamOrder, OtherUsersWaitUntilAWaitCoversTheStream) {
  for (const Stream& on : {own, stream}) {
    const CUdeviceptr address = return_busy(on);
    must(other.synchronize());
    const PooledBuffer meanwhile = must(pool.take(kSize));
    EXPECT_NE(meanwhile.span().address(), address);
    must(on.synchronize());
    EXPECT_EQ(must(pool.take(kSize)).span().address(), address);
  }
}

TEST_F(StreamOrder, WorkIsCoveredWhoeverQueuedIt) {
  const Stream alias = must(Stream::borrow(context, own.handle()));
  const Stream foreign = must(Stream::borrow(context, raw_stream()));
  for (const Stream& on : {own, alias, foreign, stream}) {
    // A hold turns the fast return off.
    for (const bool is_held : {false, true}) {
      std::optional<ReuseGuard> guard;
      PooledBuffer buffer = must(pool.take(kSize, on));
      const CUdeviceptr address = buffer.span().address();
      must(on.synchronize());
      must(pool.take(kSize + 1024));
      if (is_held) guard = must(pool.hold());
      fill_behind_its_back(on.handle(), buffer.span());
      buffer = {};
      if (guard) must(std::move(*guard).release());
      must(other.synchronize());
      EXPECT_NE(must(pool.take(kSize)).span().address(), address);
      must(context.synchronize());
      must(pool.trim());
    }
  }
}

TEST_F(StreamOrder, ABufferThatIsReusedInOrderWaitsForItsLatestWork) {
  const CUdeviceptr address = return_busy(own);
  Event between = must(Event::create(context));
  must(own.record(between));
  EXPECT_EQ(return_busy(own), address);
  must(between.synchronize());
  EXPECT_NE(must(pool.take(kSize)).span().address(), address);
}

TEST_F(StreamOrder, AReturnAfterAWaitMakesTheFinishedBuffersIdle) {
  PooledBuffer lent = must(pool.take(kSize, own));
  return_busy(other);
  must(other.synchronize());
  lent = {};
  EXPECT_EQ(pool.stats().retained_buffers, 1U);
  EXPECT_EQ(pool.stats().deferred_bytes, kSize);
}

TEST_F(StreamOrder, EveryHandleOnAStreamMayUseItsBuffersAndWaitForThem) {
  const Stream alias = must(Stream::borrow(context, own.handle()));
  PooledBuffer buffer = must(pool.take_zeroed(kSize, own));
  const CUdeviceptr address = buffer.span().address();
  EXPECT_THAT(add_one(alias, buffer.span()), Succeeds());
  buffer = {};
  // It would not be bound, so it could go on to a stream that does not wait.
  const PooledBuffer meanwhile = must(pool.take(kSize, alias));
  EXPECT_NE(meanwhile.span().address(), address);
  must(alias.synchronize());
  EXPECT_EQ(must(pool.take(kSize)).span().address(), address);
}

TEST_F(StreamOrder, AHandedOverBufferFollowsItsWorkAndIsBoundToItsNewStream) {
  PooledBuffer buffer = must(pool.take_zeroed(kSize, own));
  const CUdeviceptr address = buffer.span().address();
  must(add_one(own, buffer.span()));
  must(buffer.hand_over(own, other));
  EXPECT_EQ(bed.count(Entry::cuStreamSynchronize) + bed.count(Entry::cuEventSynchronize), 0U);
  EXPECT_THAT(own.check(buffer.span()), FailsWith(ErrorKind::invalid_argument));
  must(add_one(other, buffer.span()));
  EXPECT_TRUE(is_all(other, buffer.span(), 2));
  buffer = {};
  must(own.synchronize());
  const PooledBuffer meanwhile = must(pool.take(kSize, own));
  EXPECT_NE(meanwhile.span().address(), address);
  EXPECT_EQ(return_busy(other), address);
}

TEST_F(StreamOrder, ABoundBufferThatGoesToAStreamOfOthersIsStillRefusedElsewhere) {
  PooledBuffer bound = must(pool.take(kSize, own));
  PooledBuffer plain = must(pool.take(kSize));
  must(bound.hand_over(own, stream));
  must(plain.hand_over(own, stream));
  EXPECT_THAT(stream.check(bound.span()), Succeeds());
  EXPECT_THAT(other.check(bound.span()), FailsWith(ErrorKind::invalid_argument));
  EXPECT_THAT(other.check(plain.span()), Succeeds());
  plain = {};
  EXPECT_EQ(pool.stats().deferred_buffers, 1U);
}

TEST_F(StreamOrder, AHandOverThatFailsChangesNothing) {
  PooledBuffer buffer = must(pool.take(kSize, own));
  const Stream theirs = Stream::default_of(open());
  bed.forget_calls();
  for (const Status& status :
       {buffer.hand_over(other, own), buffer.hand_over(own, theirs), buffer.hand_over(theirs, own)}) {
    EXPECT_THAT(status, FailsWith(ErrorKind::invalid_argument));
  }
  EXPECT_THAT(PooledBuffer{}.hand_over(own, other), Succeeds());
  EXPECT_TRUE(made(""));
  for (const Entry entry : {Entry::cuEventRecord, Entry::cuStreamWaitEvent, Entry::cuEventCreate}) {
    std::optional<Event> the_idle_one;
    if (entry == Entry::cuEventCreate) the_idle_one = must(Event::create(context));
    fail_next(entry);
    EXPECT_THAT(buffer.hand_over(own, other), FailsWith(fault_in(entry)));
    EXPECT_THAT(own.check(buffer.span()), Succeeds());
  }
}

TEST_F(StreamOrder, TrimmingSparesWhatIsInFlight) {
  return_busy(own);
  return_busy(other);
  must(other.synchronize());
  bed.forget_calls();
  must(pool.trim());
  EXPECT_EQ(bed.count(Entry::cuMemFree), 1U);
  EXPECT_EQ(pool.stats().deferred_buffers, 1U);
}

}  // namespace
}  // namespace misfire::test
