#include <gmock/gmock.h>
#include <misfire/fake_driver.h>
#include <misfire/kernels/wavelet53.h>
#include <misfire/runtime.h>

#include <random>

#include "support/hardware.h"
#include "support/results.h"

namespace misfire::test {
namespace {

using kernels::PlaneSize;
using kernels::Wavelet53;
using ::testing::ElementsAre;
using Samples = std::vector<std::int32_t>;

// Worked by hand from equations F-9 and F-10 of the standard.
TEST(Reference53, LiftsALineAsTheStandardDoes) {
  Samples odd{10, 21, 14, 3, 8};
  kernels::reference::forward53(odd, {5, 1}, 1);
  EXPECT_THAT(odd, ElementsAre(15, 14, 4, 9, -8));

  Samples even{10, 21, 14, 3};
  kernels::reference::forward53(even, {1, 4}, 1);
  EXPECT_THAT(even, ElementsAre(15, 14, 9, -11));
}

// Rows first would give 1, 1, -1, -1.
TEST(Reference53, AnalysesColumnsBeforeRows) {
  Samples plane{0, 1, 0, 0};
  kernels::reference::forward53(plane, {2, 2}, 1);
  EXPECT_THAT(plane, ElementsAre(1, 1, 0, -1));
}

void expect_kernels_match_the_reference(const Driver& driver, std::initializer_list<PlaneSize> sizes) {
  const Context context = must(Context::create(driver));
  const Stream stream = Stream::default_of(context);
  const Wavelet53 wavelet = must(Wavelet53::load(context));
  std::mt19937 random{53};

  for (const PlaneSize size : sizes) {
    Samples image(size.samples());
    for (std::int32_t& sample : image) sample = std::uniform_int_distribution{-32768, 65535}(random);
    const DeviceBuffer plane = must(DeviceBuffer::allocate(context, 4 * image.size()));
    const DeviceBuffer scratch = must(DeviceBuffer::allocate(context, 4 * image.size()));
    const auto download = [&] {
      Samples samples(image.size());
      must(stream.download(std::as_writable_bytes(std::span{samples}), plane.span()));
      return samples;
    };

    for (const unsigned levels : {0U, 1U, 3U, 9U}) {
      SCOPED_TRACE(::testing::Message{} << size.width << "x" << size.height << ", " << levels << " levels");
      Samples expected = image;
      kernels::reference::forward53(expected, size, levels);

      must(stream.upload(plane.span(), std::as_bytes(std::span{image})));
      EXPECT_EQ(must(wavelet.forward(stream, plane.span(), scratch.span(), size, levels)).kernel_dispatches,
                2 * levels);
      EXPECT_TRUE(download() == expected);
      must(wavelet.inverse(stream, plane.span(), scratch.span(), size, levels));
      EXPECT_TRUE(download() == image);

      kernels::reference::inverse53(expected, size, levels);
      EXPECT_TRUE(expected == image);
    }
  }
}

TEST(Kernels53, MatchTheReferenceOnTheFake) {
  expect_kernels_match_the_reference(FakeDriver{}.driver(),
                                     {{1, 1}, {1, 7}, {7, 1}, {2, 2}, {3, 3}, {64, 16}, {65, 17}, {67, 30}});
}

TEST(Kernels53, MatchTheReferenceOnAGpu) {
  MISFIRE_REAL_DRIVER_OR_SKIP(driver);
  expect_kernels_match_the_reference(driver,
                                     {{1, 1}, {1, 7}, {7, 1}, {3, 3}, {1023, 769}, {3, Wavelet53::kMaxSide}});
}

TEST(Kernels53, CheckTheirArgumentsBeforeQueueingAnything) {
  const FakeDriver fake;
  const Context context = must(Context::create(fake.driver()));
  const Wavelet53 wavelet = must(Wavelet53::load(context));
  const DeviceBuffer buffer = must(DeviceBuffer::allocate(context, 256));
  const auto refusal = [&](std::size_t scratch_offset, PlaneSize size, unsigned levels) {
    const auto result = wavelet.forward(Stream::default_of(context), must(buffer.span().subspan(0, 64)),
                                        must(buffer.span().subspan(scratch_offset, 64)), size, levels);
    return result ? "accepted" : result.error().message();
  };

  using ::testing::HasSubstr;
  EXPECT_THAT(refusal(64, {0, 4}, 1), HasSubstr("no samples"));
  EXPECT_THAT(refusal(64, {1, Wavelet53::kMaxSide + 1}, 1), HasSubstr("longer than"));
  EXPECT_THAT(refusal(64, {4, 4}, 33), HasSubstr("32 levels"));
  EXPECT_EQ(refusal(64, {4, 5}, 1), "OutputTooSmall(80 bytes do not fit in 64)");
  EXPECT_THAT(refusal(66, {4, 4}, 1), HasSubstr("aligned"));
  EXPECT_THAT(refusal(60, {4, 4}, 1), HasSubstr("overlap"));
  EXPECT_EQ(fake.counts().queued_work, 0U);
}

}  // namespace
}  // namespace misfire::test
