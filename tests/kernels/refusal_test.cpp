#include "rig.h"

namespace misfire::test {
namespace {

using ::testing::HasSubstr;

/// Every call that a test makes must be refused without reaching the driver.
class Refusals : public KernelTest {
 protected:
  void SetUp() override { bed.forget_calls(); }
  void TearDown() override { EXPECT_THAT(bed.call_names(), testing::IsEmpty()); }

  [[nodiscard]] DeviceSpan at(std::size_t offset, std::size_t bytes = 64) const {
    return must(memory.subspan(offset, bytes));
  }
  static std::string why(const auto& result) { return result ? "accepted" : result.error().message(); }

  DeviceSpan memory = rig.blank(1024);
  Rig other{bed.driver()};
  DeviceSpan foreign = other.blank(64);
};

class WaveletRefusals : public Refusals {
 protected:
  kernels::Wavelet53 wavelet = must(kernels::Wavelet53::load(rig.context));
};

TEST_F(WaveletRefusals, ComeBeforeAnyDriverCall) {
  for (const auto way : {&kernels::Wavelet53::forward, &kernels::Wavelet53::inverse}) {
    const auto refusal = [&](DeviceSpan target, DeviceSpan source, DeviceSpan scratch,
                             PlaneSize size = {4, 4}, unsigned levels = 2) {
      return why((wavelet.*way)(rig.stream, target, source, scratch, size, levels));
    };
    EXPECT_THAT(refusal(at(0), at(64), at(128), {0, 4}), HasSubstr("no samples"));
    EXPECT_THAT(refusal(at(0), at(64), at(128), {1, kernels::kMaxSide + 1}), HasSubstr("longer than"));
    EXPECT_THAT(refusal(at(0), at(64), at(128), {4, 4}, 33), HasSubstr("32 levels"));
    EXPECT_EQ(refusal(at(0, 60), at(64), at(128)), "OutputTooSmall(64 bytes do not fit in 60)");
    EXPECT_EQ(refusal(at(0), at(64), at(128, 12)), "OutputTooSmall(16 bytes do not fit in 12)");
    EXPECT_THAT(refusal(at(0), at(64, 60), at(128)), HasSubstr("has 60 bytes and needs 64"));
    EXPECT_THAT(refusal(at(0), at(64), at(130)), HasSubstr("aligned to 4"));
    EXPECT_THAT(refusal(at(0), at(60), at(128)), HasSubstr("overlaps"));
    EXPECT_THAT(refusal(at(0), at(64), at(124)), HasSubstr("overlaps"));
    EXPECT_THAT(refusal(at(128), at(0), at(116)), HasSubstr("overlaps"));
    // The first launch of an inverse transform does not touch the target.
    EXPECT_THAT(refusal(foreign, at(64), at(128)), HasSubstr("another context"));
  }
}

class StoreRefusals : public Refusals {
 protected:
  kernels::ByteCopy copy = must(kernels::ByteCopy::load(rig.context));
  kernels::ColourStore<float> colour = must(kernels::ColourStore<float>::load(rig.context));
  kernels::CoreTransform core = must(kernels::CoreTransform::load(rig.context));
};

TEST_F(StoreRefusals, OfCopiesComeBeforeAnyDriverCall) {
  EXPECT_THAT(copy.copy(rig.stream, at(0, 63), at(64)), FailsWith(Error::output_too_small(64, 63)));
  EXPECT_THAT(why(copy.copy(rig.stream, at(0), at(63))), HasSubstr("overlaps"));
  EXPECT_THAT(why(kernels::gather(copy, rig.stream, std::array{at(0), foreign})),
              HasSubstr("buffer belongs"));
  EXPECT_THAT(why(kernels::gather(copy, other.stream, std::array{foreign})), HasSubstr("kernel belongs"));
}

TEST_F(StoreRefusals, OfColoursComeBeforeAnyDriverCall) {
  const auto refusal = [&](DeviceSpan target, DeviceSpan cr, DeviceSpan status, PlaneSize size = {4, 4}) {
    return why(colour.store(rig.stream, target, {at(512), at(512), cr}, status, size));
  };
  EXPECT_THAT(refusal(at(0), at(64), at(128), {4, 0}), HasSubstr("no samples"));
  EXPECT_EQ(refusal(at(0, 47), at(64), at(128)), "OutputTooSmall(48 bytes do not fit in 47)");
  EXPECT_EQ(refusal(at(0), at(64), {}), "OutputTooSmall(4 bytes do not fit in 0)");
  EXPECT_THAT(refusal(at(0), at(64, 63), at(128)), HasSubstr("needs 64"));
  EXPECT_THAT(refusal(at(0), at(65), at(256)), HasSubstr("aligned"));
  EXPECT_THAT(refusal(at(0), at(64), at(129)), HasSubstr("aligned"));
  EXPECT_THAT(refusal(at(0), at(64), at(44)), HasSubstr("overlaps"));
}

TEST_F(StoreRefusals, OfBlocksComeBeforeAnyDriverCall) {
  EXPECT_THAT(why(core.inverse(rig.stream, at(0), at(64), at(128), {2, 8})), HasSubstr("multiple of 4"));
  EXPECT_THAT(why(core.inverse(rig.stream, at(0), at(72), at(256), {4, 4})), HasSubstr("aligned to 16"));
  EXPECT_THAT(why(core.inverse(rig.stream, at(8), at(128), at(256), {4, 4})), HasSubstr("aligned to 16"));
  EXPECT_THAT(why(core.inverse(rig.stream, at(0), at(0), at(128), {4, 4})), HasSubstr("overlaps"));

  const auto refusal = [&](const Pool& pool, kernels::BlockPlane last) {
    return why(
        kernels::decode_blocks(core, rig.stream, pool, std::array{kernels::BlockPlane{at(0), {4, 4}}, last}));
  };
  EXPECT_THAT(refusal(rig.scratch, {at(0), {4, 3}}), HasSubstr("multiple of 4"));
  EXPECT_THAT(refusal(rig.scratch, {at(0), {4, 8}}), HasSubstr("needs 128"));
  EXPECT_THAT(refusal(rig.scratch, {at(4), {4, 4}}), HasSubstr("aligned"));
  EXPECT_THAT(refusal(other.scratch, {at(0), {4, 4}}), HasSubstr("pool belongs"));
}

class TileRefusals : public Refusals {
 protected:
  kernels::TileDecoder<float> decoder = must(kernels::TileDecoder<float>::load(rig.context));
};

TEST_F(TileRefusals, ComeBeforeAnyDriverCall) {
  const auto expect_refused = [&](const kernels::Tile& last, const char* reason) {
    const std::array tiles{kernels::Tile{{at(0), at(0), at(0)}, {4, 4}, 1}, last};
    EXPECT_THAT(why(decoder.decode_each(rig.stream, rig.scratch, tiles)), HasSubstr(reason));
    EXPECT_THAT(why(decoder.decode_packed(rig.stream, rig.scratch, tiles)), HasSubstr(reason));
  };
  expect_refused({{at(0), at(0), at(0)}, {4, 4}, 33}, "32 levels");
  expect_refused({{at(0), at(0), at(0)}, {~0U, ~0U}, 1}, "longer than");
  expect_refused({{at(0), at(0), at(0, 60)}, {4, 4}, 1}, "needs 64");
  expect_refused({{at(0), foreign, at(0)}, {4, 4}, 1}, "another context");
}

}  // namespace
}  // namespace misfire::test
