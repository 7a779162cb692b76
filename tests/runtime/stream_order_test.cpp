#include "fixture.h"

namespace misfire::test {
namespace {

class StreamOrder : public Runtime {
 protected:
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
  const CUdeviceptr address = return_busy(with_the_same_handle());
  EXPECT_NE(return_busy(with_the_same_handle()), address);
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

TEST_F(StreamOrder, TrimmingSparesWhatIsInFlight) {
  return_busy(own);
  return_busy(other);
  must(other.synchronize());
  bed.forget_calls();
  must(pool.trim());
  EXPECT_TRUE(made("cuMemFree"));
  EXPECT_EQ(pool.stats().deferred_buffers, 1U);
}

}  // namespace
}  // namespace misfire::test
