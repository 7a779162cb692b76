#include "kernels/rig.h"

// jxrlib exports these, and installs no header for them.
extern "C" {
/// Its inverse core transform, in place on 16 values in an order of its own.
void strIDCT4x4Stage1(std::int32_t* block);
/// Where it keeps each coefficient of a block, and each sample of a macroblock.
extern const int dctIndex[3][16];
extern const std::uint8_t idxCC[16][16];
}

namespace misfire::test {
namespace {

using AgainstJxrlib = KernelTest;

TEST_F(AgainstJxrlib, TheInverseCoreTransformIsExact) {
  constexpr PlaneSize kColumn{4, 1024};
  const auto kernel = must(kernels::CoreTransform::load(rig.context));
  for (const int peak : {3, kernels::kInputLimit - 1}) {
    const Integers coefficients = noise<std::int32_t>(kColumn.samples(), -peak, peak);
    Integers expected;
    for (std::size_t first = 0; first < coefficients.size(); first += 16) {
      std::array<std::int32_t, 16> block{};
      // It numbers a block's coefficients as the transpose of the standard's array.
      for (std::size_t i = 0; i < 16; ++i) {
        block.at(static_cast<std::size_t>(dctIndex[0][i])) = coefficients[first + i % 4 * 4 + i / 4];
      }
      strIDCT4x4Stage1(block.data());
      for (std::size_t i = 0; i < 16; ++i) expected.push_back(block.at(idxCC[i / 4][i % 4]));
    }

    const std::array planes{kernels::BlockPlane{rig.put(coefficients), kColumn}};
    const PooledKernelOutput output = must(kernels::decode_blocks(kernel, rig.stream, rig.scratch, planes));
    EXPECT_TRUE(agree(rig.get<std::int32_t>(output.buffer.span()), expected));
    EXPECT_TRUE(agree(kernels::reference::inverse_core(coefficients, kColumn), expected));
  }
}

}  // namespace
}  // namespace misfire::test
