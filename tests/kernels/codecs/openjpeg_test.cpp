#include "codestream.h"
#include "kernels/rig.h"

// OpenJPEG's inverse colour transforms, which work in place and have no installed header.
extern "C" void opj_mct_decode(std::int32_t* first, std::int32_t* second, std::int32_t* third,
                               std::size_t count);
extern "C" void opj_mct_decode_real(float* first, float* second, float* third, std::size_t count);

namespace misfire::test {
namespace {

constexpr unsigned kLevels = 3;
constexpr std::array<PlaneSize, 3> kImages{{{32, 24}, {37, 35}, {131, 10}}};

template <class Sample>
class AgainstOpenJpeg : public KernelTest {
 protected:
  using Samples = std::vector<Sample>;
  using Wavelet = kernels::Wavelet<Sample>;

  static constexpr Filter kFilter = std::integral<Sample> ? Filter::reversible : Filter::irreversible;
  /// The irreversible path quantises its coefficients and rounds its output. Samples go up to 8,000.
  static constexpr double kTolerance = std::integral<Sample> ? 0 : 2;

  static Integers image_of(PlaneSize size) { return noise<std::int32_t>(size.samples(), -8000, 8000); }
  static Samples converted(const Integers& values) { return {values.begin(), values.end()}; }

  Samples run(decltype(&Wavelet::forward) way, const Samples& source, PlaneSize size, unsigned levels) {
    const DeviceSpan target = rig.blank(4 * source.size());
    const DeviceSpan scratch = rig.blank(Wavelet::scratch_bytes(size, levels));
    must((must(Wavelet::load(rig.context)).*way)(rig.stream, target, rig.put(source), scratch, size, levels));
    return rig.get<Sample>(target);
  }
};

bool lies_in(PlaneSize band, PlaneSize plane, std::size_t index) {
  return index % plane.width < band.width && index / plane.width < band.height;
}

TYPED_TEST_SUITE(AgainstOpenJpeg, CodecSamples, );

TYPED_TEST(AgainstOpenJpeg, TheLowBandIsItsImageAtReducedResolution) {
  for (const PlaneSize size : kImages) {
    const Integers image = this->image_of(size);
    const Codestream codestream = encode(image, size, kLevels, this->kFilter);
    for (unsigned levels = 1; levels <= kLevels; ++levels) {
      const auto coefficients =
          this->run(&TestFixture::Wavelet::forward, this->converted(image), size, levels);
      std::vector<TypeParam> low_band;
      for (std::size_t i = 0; i < coefficients.size(); ++i) {
        if (lies_in(size.low_band(levels), size, i)) low_band.push_back(coefficients[i]);
      }
      EXPECT_TRUE(agree(low_band, this->converted(decode(codestream, levels)), this->kTolerance))
          << name_of(size) << ", " << levels << " levels";
    }
  }
}

// A plain round trip would pass with any filter.
TYPED_TEST(AgainstOpenJpeg, TheInverseIsItsImageFromACutCodestream) {
  for (const PlaneSize size : kImages) {
    const Integers image = this->image_of(size);
    auto coefficients = this->run(&TestFixture::Wavelet::forward, this->converted(image), size, kLevels);
    for (std::size_t i = 0; i < coefficients.size(); ++i) {
      if (!lies_in(size.low_band(1), size, i)) coefficients[i] = 0;
    }
    const Integers blurred = decode(without_finest_bands(encode(image, size, kLevels, this->kFilter)), 0);
    EXPECT_TRUE(agree(this->run(&TestFixture::Wavelet::inverse, coefficients, size, kLevels),
                      this->converted(blurred), this->kTolerance))
        << name_of(size);
  }
}

TYPED_TEST(AgainstOpenJpeg, TheColoursAreThoseOfItsTransform) {
  constexpr PlaneSize kPixels{61, 47};
  Rig& on = this->rig;
  std::array<std::vector<TypeParam>, 3> planes;
  for (unsigned i = 0; i < 3; ++i) planes[i] = noise<TypeParam>(kPixels.samples(), -150, 150, i);
  const DeviceSpan target = on.blank(3 * kPixels.samples());
  must(must(kernels::ColourStore<TypeParam>::load(on.context))
           .store(on.stream, target, {on.put(planes[0]), on.put(planes[1]), on.put(planes[2])},
                  on.status_word(), kPixels));

  if constexpr (std::integral<TypeParam>) {
    opj_mct_decode(planes[0].data(), planes[1].data(), planes[2].data(), kPixels.samples());
  } else {
    opj_mct_decode_real(planes[0].data(), planes[1].data(), planes[2].data(), kPixels.samples());
  }
  Floats unrounded;
  for (std::size_t i = 0; i < 3 * kPixels.samples(); ++i) {
    unrounded.push_back(std::clamp(static_cast<float>(planes[i % 3][i / 3]) + 128, 0.0F, 255.0F));
  }
  const Octets stored = on.get<std::uint8_t>(target);
  EXPECT_TRUE(agree(Floats(stored.begin(), stored.end()), unrounded, 0.5001));
}

}  // namespace
}  // namespace misfire::test
