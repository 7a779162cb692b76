#include <cstring>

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
  keep_device_busy();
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

TEST_F(Staging, CopiesOnTwoStreamsNeedAWaitForEach) {
  const DeviceBuffer second_target = must(DeviceBuffer::allocate(context, kSize));
  for (const auto& [first, second] : {std::pair{own, stream}, {stream, own}}) {
    PinnedBuffer pinned = uploading_from(staging);
    must(stream.upload_async(second_target.span(), pinned));
    must(own.upload_async(target.span(), pinned));
    must(first.synchronize());
    EXPECT_TRUE(pinned.is_in_flight());
    must(second.synchronize());
    EXPECT_FALSE(pinned.is_in_flight());
  }
}

TEST_F(Staging, WithNoRoomToListASecondStreamOnlyTheWholeContextCoversBoth) {
  const DeviceBuffer second_target = must(DeviceBuffer::allocate(context, kSize));
  PinnedBuffer pinned = uploading_from(staging);
  bed.host_memory().fail_at();
  must(stream.upload_async(second_target.span(), pinned));
  EXPECT_FALSE(bed.host_memory().is_waiting_to_fail());
  must(stream.synchronize());
  EXPECT_TRUE(pinned.is_in_flight());
  must(context.synchronize());
  EXPECT_FALSE(pinned.is_in_flight());
}

TEST_F(Staging, APartOfABufferCanBeCopiedAndKeepsTheWholeInFlight) {
  PinnedBuffer pinned = must(staging.take(kSize));
  std::ranges::fill(pinned.bytes(), std::byte{0});
  std::ranges::fill(pinned.bytes().subspan(8, 4), std::byte{3});
  const DeviceSpan word = must(target.span().subspan(0, 4));
  must(own.upload_async(word, must(pinned.span().subspan(8, 4))));
  EXPECT_TRUE(pinned.is_in_flight());
  must(own.download_async(must(pinned.span().subspan(kSize - 4, 4)), word));
  must(own.synchronize());
  EXPECT_EQ(std::ranges::count(pinned.bytes(), std::byte{3}), 8);
  EXPECT_EQ(pinned.bytes().back(), std::byte{3});

  EXPECT_THAT(pinned.span().subspan(kSize - 3, 4), FailsWith(ErrorKind::invalid_argument));
  EXPECT_THAT(own.download_async(must(pinned.span().subspan(0, 3)), word),
              FailsWith(Error::output_too_small(4, 3)));
  EXPECT_THAT(own.upload_async(word, must(pinned.span().subspan(kSize, 0))), Succeeds());
  EXPECT_FALSE(pinned.is_in_flight());
}

TEST_F(Staging, TheCopiesThatWaitCarryPinnedMemoryOfAnySize) {
  constexpr std::size_t kBytes = (std::size_t{4} << 20) + 3;
  const DeviceBuffer large = must(DeviceBuffer::allocate(context, kBytes));
  const PinnedBuffer source = must(staging.take(kBytes));
  const PinnedBuffer copy = must(staging.take(kBytes));
  for (const std::size_t index : {std::size_t{0}, kBytes - 4, kBytes - 3, kBytes - 1}) {
    source.bytes()[index] = static_cast<std::byte>(index % 251 + 1);
  }
  must(own.upload(large.span(), source.bytes()));
  must(own.download(copy.bytes(), large.span()));
  EXPECT_EQ(std::memcmp(copy.bytes().data(), source.bytes().data(), kBytes), 0);
}

TEST_F(Staging, AnUploadThatWaitsReadsWhatEarlierWorkOnItsStreamWrote) {
  const DeviceBuffer sevens = must(DeviceBuffer::allocate(context, kSize));
  PinnedBuffer pinned = must(staging.take(kSize));
  must(own.fill(sevens.span(), std::byte{7}));
  must(own.download_async(pinned, sevens.span()));
  must(own.upload(target.span(), pinned.bytes()));
  EXPECT_TRUE(is_all(own, target.span(), 7));
}

TEST_F(Staging, TheCopiesThatWaitLeaveNothingPendingOnTheCallersMemoryIfNoWaitSucceeds) {
  MISFIRE_FAKE_ONLY("only it knows which memory is in use");
  for (const bool is_upload : {false, true}) {
    const Context doomed = open();
    const Stream on = must(Stream::create(doomed));
    const DeviceBuffer device = must(DeviceBuffer::allocate(doomed, kSize));
    const PinnedBuffer pinned = must(must(StagingPool::create(doomed)).take(kSize));
    const Entry copy = is_upload ? Entry::cuMemcpyHtoDAsync : Entry::cuMemcpyDtoHAsync;
    bed.inject(Rule{copy}.error(CUDA_ERROR_UNKNOWN).effect(Effect::after).when(1));
    fail_next_wait();
    EXPECT_THAT(
        is_upload ? on.upload(device.span(), pinned.bytes()) : on.download(pinned.bytes(), device.span()),
        FailsWith(Error::completion_failed(fault_in(copy), failed_wait())));
    EXPECT_FALSE(bed.fake().is_in_use(reinterpret_cast<CUdeviceptr>(pinned.bytes().data()), kSize));
  }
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
