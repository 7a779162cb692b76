#include "rig.h"

namespace misfire::test {
namespace {

using kernels::reference::forward_wavelet;
using kernels::reference::inverse_wavelet;
using ::testing::ElementsAre;

// Worked out from equations F-9 and F-10 of the standard.
TEST(Reference53, LiftsALineAsTheStandardDoes) {
  Integers odd{10, 21, 14, 3, 8};
  forward_wavelet(odd, {5, 1}, 1);
  EXPECT_THAT(odd, ElementsAre(15, 14, 4, 9, -8));

  Integers even{10, 21, 14, 3};
  forward_wavelet(even, {1, 4}, 1);
  EXPECT_THAT(even, ElementsAre(15, 14, 9, -11));
}

// Rows first would give 1, 1, -1, -1.
TEST(Reference53, AnalysesColumnsBeforeRows) {
  Integers plane{0, 1, 0, 0};
  forward_wavelet(plane, {2, 2}, 1);
  EXPECT_THAT(plane, ElementsAre(1, 1, 0, -1));
}

TEST(Reference97, HasTheTapsOfTheDaubechiesFilters) {
  Floats even(12);
  even[6] = 1;
  forward_wavelet(even, {12, 1}, 1);
  EXPECT_TRUE(agree(even,
                    {0, 0.026749F, -0.078223F, 0.602949F, -0.078223F, 0.026749F,  //
                     0, 0.091272F, -0.591272F, -0.591272F, 0.091272F, 0},
                    1e-6));

  Floats odd(12);
  odd[5] = 1;
  forward_wavelet(odd, {1, 12}, 1);
  EXPECT_TRUE(agree(odd,
                    {0, -0.016864F, 0.266864F, 0.266864F, -0.016864F, 0,  //
                     0, -0.057544F, 1.115087F, -0.057544F, 0, 0},
                    1e-6));
}

template <class Sample>
class Wavelets : public KernelTest {
 protected:
  /// `offsets` are those of the samples, the coefficients and the scratch in their allocations.
  void expect_the_reference(PlaneSize size, unsigned levels, std::array<std::size_t, 3> offsets = {}) {
    SCOPED_TRACE(name_of(size) + ", " + std::to_string(levels) + " levels");
    constexpr int kPeak = std::integral<Sample> ? 65535 : 128;
    constexpr double kTolerance = std::integral<Sample> ? 0 : 1e-3;
    const std::vector<Sample> image = noise<Sample>(size.samples(), -kPeak, kPeak, levels);
    std::vector<Sample> expected = image;
    forward_wavelet(expected, size, levels);
    const auto scratch = [&] { return rig.blank(wavelet.scratch_bytes(size, levels), offsets[2]); };

    const DeviceSpan coefficients = rig.blank(4 * image.size(), offsets[1]);
    EXPECT_EQ(
        must(wavelet.forward(rig.stream, coefficients, rig.put(image, offsets[0]), scratch(), size, levels)),
        (ExecutionCounters{.kernel_dispatches = levels}));
    EXPECT_TRUE(agree(rig.get<Sample>(coefficients), expected, kTolerance));

    const DeviceSpan restored = rig.blank(4 * image.size(), offsets[0]);
    EXPECT_EQ(must(wavelet.inverse(rig.stream, restored, coefficients, scratch(), size, levels)),
              (ExecutionCounters{.kernel_dispatches = levels, .decode_kernel_dispatches = levels}));
    EXPECT_TRUE(agree(rig.get<Sample>(restored), image, kTolerance));

    inverse_wavelet(expected, size, levels);
    EXPECT_TRUE(agree(expected, image, kTolerance));
  }

  kernels::Wavelet<Sample> wavelet = must(kernels::Wavelet<Sample>::load(rig.context));
};

TYPED_TEST_SUITE(Wavelets, CodecSamples, );

TYPED_TEST(Wavelets, MatchTheReferenceWhereTheMirrorsMeet) {
  for (unsigned width = 1; width <= 6; ++width) {
    for (unsigned height = 1; height <= 6; ++height) this->expect_the_reference({width, height}, 1);
  }
}

TYPED_TEST(Wavelets, MatchTheReferenceAcrossStrips) {
  for (const PlaneSize size :
       sizes({{1, 131}, {489, 1}, {120, 8}, {121, 9}, {122, 4}, {244, 7}, {8, 64}, {7, 65}},
             {{1023, 769}, {1024, 1024}, {3, kernels::kMaxSide}, {kernels::kMaxSide, 2}})) {
    this->expect_the_reference(size, 2);
  }
}

TYPED_TEST(Wavelets, MatchTheReferenceAtAnyDepth) {
  for (const PlaneSize size : sizes({{32, 16}, {23, 13}}, {{640, 360}})) {
    for (const unsigned levels : {0U, 1U, 3U, 7U}) this->expect_the_reference(size, levels);
  }
  this->expect_the_reference({3, 2}, kernels::kMaxLevels);
}

TYPED_TEST(Wavelets, NeedNoAlignmentBeyondASample) {
  for (const std::size_t offset : {4U, 8U}) {
    this->expect_the_reference({16, 4}, 2, {offset, 0, 0});
    this->expect_the_reference({16, 4}, 2, {0, offset, 0});
    this->expect_the_reference({16, 4}, 2, {0, 0, offset});
  }
}

}  // namespace
}  // namespace misfire::test
