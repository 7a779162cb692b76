#include <limits>

#include "rig.h"

namespace misfire::test {
namespace {

template <class Sample>
class ColourStores : public KernelTest {
 protected:
  using Planes = std::array<std::vector<Sample>, 3>;

  /// `offsets` are those of the three planes and the target in their allocations.
  Octets store(const Planes& planes, PlaneSize size, std::array<std::size_t, 4> offsets = {}) {
    const DeviceSpan target = rig.blank(3 * size.samples(), offsets[3]);
    const DeviceSpan word = rig.status_word();
    must(kernel.store(
        rig.stream, target,
        {rig.put(planes[0], offsets[0]), rig.put(planes[1], offsets[1]), rig.put(planes[2], offsets[2])},
        word, size));
    status = rig.status_in(word);
    return rig.get<std::uint8_t>(target);
  }

  void expect_the_reference(PlaneSize size, std::array<std::size_t, 4> offsets = {}) {
    SCOPED_TRACE(name_of(size));
    Planes planes;
    for (unsigned i = 0; i < 3; ++i) planes[i] = noise<Sample>(size.samples(), -150, 150, i);
    // The reference works in double precision, so a value next to a half can round the other way.
    EXPECT_TRUE(agree(store(planes, size, offsets),
                      kernels::reference::store_colour(planes[0], planes[1], planes[2]),
                      std::integral<Sample> ? 0 : 1));
    EXPECT_EQ(status, 0U);
  }

  kernels::ColourStore<Sample> kernel = must(kernels::ColourStore<Sample>::load(rig.context));
  std::uint32_t status = 0;
};

TYPED_TEST_SUITE(ColourStores, CodecSamples, );

TYPED_TEST(ColourStores, MatchTheReference) {
  for (const PlaneSize size : sizes({{1, 1}, {1, 2}, {3, 1}, {2, 2}, {16, 8}, {67, 33}}, {{1023, 769}})) {
    this->expect_the_reference(size);
  }
}

TYPED_TEST(ColourStores, NeedNoAlignmentBeyondASample) {
  this->expect_the_reference({20, 7}, {4, 0, 0, 0});
  this->expect_the_reference({20, 7}, {0, 8, 0, 0});
  this->expect_the_reference({20, 7}, {0, 0, 12, 0});
  for (const std::size_t offset : {1U, 2U, 4U}) this->expect_the_reference({20, 7}, {0, 0, 0, offset});
}

TYPED_TEST(ColourStores, ReportAnUnusableSampleAndStoreTheOtherPixels) {
  using Limits = std::numeric_limits<TypeParam>;
  for (std::size_t plane = 0; plane < 3; ++plane) {
    for (const std::size_t pixel : {1U, 128U}) {
      typename TestFixture::Planes planes;
      planes.fill(std::vector<TypeParam>(129));
      planes[plane][pixel] = !Limits::has_infinity ? Limits::min()
                             : plane == 0          ? Limits::quiet_NaN()
                                                   : Limits::infinity();
      EXPECT_GE(std::ranges::count(this->store(planes, {129, 1}), 128), 3 * 128);
      EXPECT_EQ(this->status, Limits::has_infinity ? kernels::kNotFinite : kernels::kOutOfRange);
    }
  }
}

using ReversibleStore = ColourStores<std::int32_t>;
using IrreversibleStore = ColourStores<float>;

TEST_F(ReversibleStore, ClampsUpToTheLimitAndReportsPastIt) {
  constexpr std::int32_t kLimit = kernels::kInputLimit;
  EXPECT_EQ(store({{{kLimit - 1, -kLimit}, {0, 0}, {0, 0}}}, {2, 1}), (Octets{255, 255, 255, 0, 0, 0}));
  EXPECT_EQ(status, 0U);
  for (const std::int32_t sample : {kLimit, -kLimit - 1}) {
    store({{{sample}, {0}, {0}}}, {1, 1});
    EXPECT_EQ(status, kernels::kOutOfRange);
  }
}

TEST_F(IrreversibleStore, RoundsToNearestEvenAndClampsAnyFiniteSample) {
  const Floats none(5);
  EXPECT_EQ(store({{{0.5F, 1.5F, -0.6F, 3e38F, -3e38F}, none, none}}, {5, 1}),
            (Octets{128, 128, 128, 130, 130, 130, 127, 127, 127, 255, 255, 255, 0, 0, 0}));
  EXPECT_EQ(status, 0U);
}

}  // namespace
}  // namespace misfire::test
