#include <limits>
#include <numeric>

#include "fixture.h"

namespace misfire::test {
namespace {

using Typed = Runtime;
using Words = std::vector<std::uint32_t>;

template <class Target, class Source>
concept CanUpload = requires(const Stream& stream, Target target, Source source) {
  stream.upload(target, source);
};
static_assert(CanUpload<TypedSpan<float>, const std::vector<float>&> &&
              !CanUpload<TypedSpan<float>, const Words&>);

TEST_F(Typed, ArraysCountInElementsThroughCopiesAndLaunches) {
  constexpr std::size_t kCount = kSize / 4;
  const auto owned = must(DeviceArray<std::uint32_t>::allocate(context, kCount));
  const auto pooled = must(PooledArray<std::uint32_t>::take(pool, kCount, stream));
  EXPECT_EQ(owned.size(), kCount);
  EXPECT_EQ(pooled.span().size(), kCount);
  EXPECT_EQ(pooled.buffer().size(), kSize);

  Words words(kCount);
  std::iota(words.begin(), words.end(), 0U);
  must(stream.upload(owned.span(), words));
  must(stream.copy(pooled.span(), owned.span()));
  must(stream.launch(kernel, kShape, pooled.span()));
  Words last_two(2);
  must(stream.download(last_two, must(pooled.span().subspan(kCount - 2, 2))));
  EXPECT_EQ(last_two, (Words{0x0101010f, 0x01010110}));
}

TEST_F(Typed, APartOfAPinnedArrayCanBeCopied) {
  auto pinned = must(PinnedArray<std::uint32_t>::take(must(StagingPool::create(context)), 4));
  const auto device = must(PooledArray<std::uint32_t>::take(pool, 2));
  std::iota(pinned.values().begin(), pinned.values().end(), 1U);
  must(stream.upload_async(device.span(), must(pinned.subspan(2, 2))));
  must(stream.download_async(pinned.span(), device.span()));
  EXPECT_TRUE(pinned.buffer().is_in_flight());
  must(stream.synchronize());
  EXPECT_THAT(pinned.values(), testing::ElementsAre(3, 4, 3, 4));
  EXPECT_THAT(pinned.subspan(3, 2), FailsWith(ErrorKind::invalid_argument));
}

TEST_F(Typed, CountsAndRangesCannotOverflow) {
  constexpr std::size_t kHuge = std::numeric_limits<std::size_t>::max() / 4 + 1;
  const StagingPool staging = must(StagingPool::create(context));
  for (const Status& status : {status_of(DeviceArray<std::uint32_t>::allocate(context, kHuge)),
                               status_of(PooledArray<std::uint32_t>::take(pool, kHuge)),
                               status_of(PooledArray<std::uint32_t>::take(pool, kHuge, stream)),
                               status_of(PinnedArray<std::uint32_t>::take(staging, kHuge))}) {
    EXPECT_THAT(status, FailsWith(Error::length_too_large(kHuge, 4)));
  }
  const auto array = must(DeviceArray<std::uint32_t>::allocate(context, 4));
  EXPECT_THAT(array.span().subspan(kHuge, 1), FailsWith(ErrorKind::invalid_argument));
  EXPECT_THAT(array.span().subspan(1, kHuge), FailsWith(ErrorKind::invalid_argument));
  EXPECT_EQ(DeviceArray<std::uint32_t>{}.span().size(), 0U);
}

TEST_F(Typed, ArraysFailAsTheirBuffersDo) {
  const StagingPool staging = must(StagingPool::create(context));
  poison(context);
  for (const Status& status : {status_of(DeviceArray<std::uint32_t>::allocate(context, 1)),
                               status_of(PooledArray<std::uint32_t>::take(pool, 1)),
                               status_of(PooledArray<std::uint32_t>::take(pool, 1, stream)),
                               status_of(PinnedArray<std::uint32_t>::take(staging, 1))}) {
    EXPECT_THAT(status, FailsWith(refusal()));
  }
}

TEST_F(Typed, BytesBecomeElementsOnlyIfAlignedAndWhole) {
  const DeviceBuffer buffer = must(DeviceBuffer::allocate(context, kSize));
  const auto view = [&](std::size_t offset, std::size_t bytes) {
    return TypedSpan<std::uint32_t>::of(must(buffer.span().subspan(offset, bytes)));
  };
  EXPECT_EQ(must(view(4, 8)).address(), buffer.span().address() + 4);
  EXPECT_THAT(view(2, 8), FailsWith(ErrorKind::invalid_argument));
  EXPECT_THAT(view(4, 6), FailsWith(ErrorKind::invalid_argument));
}

TEST_F(Typed, ALaunchChecksATypedSpansOwner) {
  const auto theirs = must(DeviceArray<std::uint32_t>::allocate(open(), kSize));
  EXPECT_THAT(stream.launch(kernel, kShape, theirs.span()), FailsWith(ErrorKind::invalid_argument));
}

}  // namespace
}  // namespace misfire::test
