#include "rig.h"

namespace misfire::test {
namespace {

class ByteCopies : public KernelTest {
 protected:
  void expect_a_copy(std::size_t bytes, std::size_t to, std::size_t from) {
    SCOPED_TRACE(testing::Message{} << bytes << " bytes to offset " << to << " from offset " << from);
    const Octets source = noise<std::uint8_t>(bytes, 1, 255);
    Octets expected(to + bytes + 20);
    const DeviceSpan target = rig.put(expected);
    kernels::reference::copy_bytes(std::as_writable_bytes(std::span{expected}).subspan(to),
                                   std::as_bytes(std::span{source}));

    EXPECT_EQ(must(kernel.copy(rig.stream, must(target.subspan(to, bytes + 20)), rig.put(source, from))),
              (ExecutionCounters{.kernel_dispatches = 1, .copy_kernel_dispatches = 1}));
    EXPECT_TRUE(agree(rig.get<std::uint8_t>(target), expected));
  }

  kernels::ByteCopy kernel = must(kernels::ByteCopy::load(rig.context));
};

TEST_F(ByteCopies, TakeEveryPairOfAlignments) {
  for (std::size_t to = 0; to < 16; ++to) {
    for (std::size_t from = 0; from < 16; ++from) expect_a_copy(80, to, from);
  }
}

TEST_F(ByteCopies, TakeEverySmallSize) {
  for (std::size_t bytes = 1; bytes <= 65; ++bytes) {
    expect_a_copy(bytes, 0, 0);
    expect_a_copy(bytes, 2, 1);
  }
}

TEST_F(ByteCopies, SpanManyBlocks) {
  const std::size_t bytes = uses_real_driver() ? 5'000'011 : 40'009;
  expect_a_copy(bytes, 0, 0);
  expect_a_copy(bytes, 5, 14);
}

TEST_F(ByteCopies, OfNothingMakeNoDriverCall) {
  bed.forget_calls();
  EXPECT_EQ(must(kernel.copy(rig.stream, {}, {})), ExecutionCounters{});
  EXPECT_THAT(bed.call_names(), testing::IsEmpty());
}

}  // namespace
}  // namespace misfire::test
