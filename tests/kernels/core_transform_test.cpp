#include "rig.h"

namespace misfire::test {
namespace {

class CoreTransforms : public KernelTest {
 protected:
  Integers transform(const Integers& coefficients, PlaneSize size) {
    const DeviceSpan target = rig.blank(4 * size.samples());
    const DeviceSpan word = rig.status_word();
    must(kernel.inverse(rig.stream, target, rig.put(coefficients), word, size));
    status = rig.status_in(word);
    return rig.get<std::int32_t>(target);
  }

  kernels::CoreTransform kernel = must(kernels::CoreTransform::load(rig.context));
  std::uint32_t status = 0;
};

TEST_F(CoreTransforms, SpreadEachBlocksFirstCoefficientOverIt) {
  Integers coefficients(32);
  coefficients[0] = 20;
  coefficients[16] = -8;
  Integers expected;
  for (int row = 0; row < 4; ++row) expected.insert(expected.end(), {5, 5, 5, 5, -2, -2, -2, -2});
  EXPECT_EQ(transform(coefficients, {8, 4}), expected);
}

TEST_F(CoreTransforms, MatchTheReferenceOverTheWholeRange) {
  for (const PlaneSize size : sizes({{4, 4}, {4, 12}, {12, 4}, {68, 36}}, {{1028, 772}})) {
    const Integers coefficients =
        noise<std::int32_t>(size.samples(), -kernels::kInputLimit, kernels::kInputLimit - 1);
    EXPECT_TRUE(agree(transform(coefficients, size), kernels::reference::inverse_core(coefficients, size)))
        << name_of(size);
    EXPECT_EQ(status, 0U);
  }
}

TEST_F(CoreTransforms, ReportAnyCoefficientPastTheLimit) {
  for (std::size_t index = 0; index < 16; ++index) {
    Integers coefficients(16);
    coefficients[index] = kernels::kInputLimit;
    transform(coefficients, {4, 4});
    EXPECT_EQ(status, kernels::kOutOfRange) << index;
  }
}

}  // namespace
}  // namespace misfire::test
