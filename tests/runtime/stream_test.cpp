#include "fixture.h"

namespace misfire::test {
namespace {

class Streams : public Runtime {
 protected:
  const Stream own = must(Stream::create(context));
  const DeviceBuffer buffer = must(DeviceBuffer::allocate(context, kSize));
  const DeviceSpan bytes = buffer.span();
  std::vector<std::byte> host = std::vector(kSize, std::byte{7});
};

TEST_F(Streams, CarryDataThroughAKernelAndAcrossAnEvent) {
  const DeviceBuffer copy = must(DeviceBuffer::allocate(context, kSize));
  Event done = must(Event::create(context));
  must(own.upload(bytes, host));
  must(add_one(own, bytes));
  must(own.launch(kernel, kShape, bytes.address()));
  must(own.record(done));
  must(stream.follow(done));
  must(stream.copy(copy.span(), bytes));
  EXPECT_TRUE(is_all(stream, copy.span(), 9));
}

TEST_F(Streams, CopiesWithTheCallersMemoryWait) {
  bed.forget_calls();
  must(own.upload(bytes, host));
  must(own.download(host, bytes));
  EXPECT_TRUE(
      made("cuPointerGetAttributes cuMemcpyHtoDAsync cuStreamSynchronize cuPointerGetAttributes "
           "cuMemcpyDtoHAsync cuStreamSynchronize"));
}

TEST_F(Streams, ALaunchMustMatchTheKernelsParametersInNumberAndSize) {
  bed.forget_calls();
  EXPECT_THAT(own.launch(kernel, kShape),
              FailsWith(Error::invalid_argument("the kernel takes 1 argument and was given 0")));
  EXPECT_THAT(own.launch(kernel, kShape, bytes, 1),
              FailsWith(Error::invalid_argument("the kernel takes 1 argument and was given 2")));
  EXPECT_THAT(own.launch(kernel, kShape, 1),
              FailsWith(Error::invalid_argument("argument 1 has 4 bytes and the kernel takes 8")));
  EXPECT_THAT(own.launch(kernel, kShape, std::array<CUdeviceptr, 2>{}),
              FailsWith(Error::invalid_argument("argument 1 has 16 bytes and the kernel takes 8")));
  EXPECT_TRUE(made(""));
}

TEST_F(Streams, EachParameterHasItsOwnSize) {
  const Module module = must(Module::load(context, R"(.version 7.0
    .target sm_75
    .address_size 64
    .visible .entry none() { ret; }
    .visible .entry three(.param .u8 a, .param .align 4 .b8 b[12], .param .u64 c) { ret; })"));
  const Kernel three = must(module.kernel("three"));
  EXPECT_THAT(own.launch(must(module.kernel("none")), {}), Succeeds());
  EXPECT_THAT(own.launch(three, {}, 'a', Extent{}, bytes), Succeeds());
  EXPECT_THAT(own.launch(three, {}, 'a', Extent{}, 0),
              FailsWith(Error::invalid_argument("argument 3 has 4 bytes and the kernel takes 8")));
  EXPECT_THAT(own.launch(three, {}, 'a'),
              FailsWith(Error::invalid_argument("the kernel takes 3 arguments and was given 1")));
}

TEST_F(Streams, ADriverThatCannotListParametersStillLaunches) {
  fail_next(Entry::cuFuncGetParamInfo, CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER);
  const Kernel unchecked = must(must(Module::load(context, kAddOnePtx)).kernel("add_one"));
  must(own.upload(bytes, host));
  must(own.launch(unchecked, kShape, bytes));
  EXPECT_TRUE(is_all(own, bytes, 8));
}

TEST_F(Streams, HaveThePriorityThatTheyAskForWithinTheRange) {
  const PriorityRange range = must(Stream::priority_range(context));
  EXPECT_LT(range.greatest, range.least);
  EXPECT_EQ(must(own.priority()), range.least);
  const Stream urgent = must(Stream::create_with_priority(context, range.greatest - 100));
  EXPECT_EQ(must(urgent.priority()), range.greatest);
  EXPECT_THAT(own.check(must(pool.take(kSize, urgent)).span()), FailsWith(ErrorKind::invalid_argument));
}

TEST_F(Streams, ASpansOwnerCanBeCheckedWithNoDriverCall) {
  const Context other = open();
  bed.forget_calls();
  EXPECT_TRUE(context.owns(bytes) && other.owns({}));
  EXPECT_FALSE(other.owns(bytes));
  EXPECT_THAT(own.check(bytes), Succeeds());
  EXPECT_THAT(Stream::default_of(other).check(bytes), FailsWith(ErrorKind::invalid_argument));
  EXPECT_TRUE(made(""));
}

TEST_F(Streams, EmptyWorkAndEmptyBuffersMakeNoDriverCall) {
  bed.forget_calls();
  DeviceBuffer empty = must(DeviceBuffer::allocate(context, 0));
  PinnedBuffer pinned;
  for (const Status& status : {own.fill(empty.span(), std::byte{1}), own.copy(bytes, {}),
                               own.upload(bytes, {}), own.download(host, {}), own.upload_async(bytes, pinned),
                               own.download_async(pinned, {}), std::move(empty).free()}) {
    EXPECT_THAT(status, Succeeds());
  }
  EXPECT_FALSE(pinned.is_in_flight());
  EXPECT_TRUE(made(""));
}

TEST_F(Streams, AShortDestinationIsTooSmallAndNeitherWaitsNorPoisons) {
  const DeviceSpan part = must(bytes.subspan(kSize - 8, 8));
  bed.forget_calls();
  for (const Status& status :
       {own.copy(part, bytes), own.upload(part, host), own.download(std::span{host}.first(8), bytes)}) {
    EXPECT_THAT(status, FailsWith(Error::output_too_small(kSize, 8)));
  }
  EXPECT_TRUE(made(""));
  EXPECT_FALSE(context.is_poisoned());
}

TEST_F(Streams, BadArgumentsAreFoundFirstAndNeitherWaitNorPoison) {
  const Context other = open();
  const Stream their_stream = Stream::default_of(other);
  const DeviceBuffer theirs = must(DeviceBuffer::allocate(other, kSize));
  PinnedBuffer their_pinned = must(must(StagingPool::create(other)).take(kSize));
  Event their_event = must(Event::create(other));
  must(their_stream.record(their_event));
  const auto expect_all_refused = [&] {
    for (const Status& status :
         {own.fill(theirs.span(), std::byte{1}), own.copy(theirs.span(), bytes),
          own.copy(bytes, theirs.span()), own.upload(theirs.span(), host), own.download(host, theirs.span()),
          own.upload_async(bytes, their_pinned), own.download_async(their_pinned, bytes),
          add_one(own, theirs.span()), add_one(their_stream, theirs.span()), own.record(their_event),
          own.follow(their_event), status_of(pool.take(kSize, their_stream)),
          status_of(pool.take_zeroed(kSize, their_stream)), own.launch(kernel, {.grid = {.x = 0}}, bytes),
          own.launch(kernel, {.grid = {.y = 0}}, bytes), own.launch(kernel, {.block = {.z = 0}}, bytes),
          status_of(bytes.subspan(kSize + 1, 0)), status_of(bytes.subspan(1, SIZE_MAX))}) {
      EXPECT_THAT(status, FailsWith(ErrorKind::invalid_argument));
    }
    EXPECT_TRUE(made(""));
  };
  bed.forget_calls();
  expect_all_refused();
  EXPECT_FALSE(context.is_poisoned());
  poison(context);
  expect_all_refused();
}

TEST_F(Streams, NotReadyIsAnAnswerAndNoFailure) {
  Event event = must(Event::create(context));
  must(own.record(event));
  // On a busy GPU, the event can still be "not ready" just after a wait for its stream.
  must(event.synchronize());
  must(own.synchronize());
  bed.forget_calls();
  bed.inject("cuStreamQuery,cuEventQuery:error=not_ready:when=1..2");
  for (const bool expected : {false, true}) {
    EXPECT_EQ(must(own.is_idle()), expected);
    EXPECT_EQ(must(event.is_complete()), expected);
    EXPECT_TRUE(made("cuStreamQuery cuEventQuery"));
  }
}

}  // namespace
}  // namespace misfire::test
