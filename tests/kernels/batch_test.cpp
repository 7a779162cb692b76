#include <limits>

#include "rig.h"

namespace misfire::test {
namespace {

using Batches = KernelTest;

TEST_F(Batches, GatherIntoOneBuffer) {
  const auto kernel = must(kernels::ByteCopy::load(rig.context));
  const std::array sources{rig.put(Octets{1, 2, 3}), DeviceSpan{}, rig.put(Octets(70, 4), 5)};
  const KernelOutput output = must(kernels::gather(kernel, rig.stream, sources));

  EXPECT_TRUE(must(rig.stream.is_idle()));
  Octets expected{1, 2, 3};
  expected.resize(73, 4);
  EXPECT_EQ(rig.get<std::uint8_t>(output.buffer.span()), expected);
  EXPECT_EQ(output.counters, (ExecutionCounters{.kernel_dispatches = 2, .copy_kernel_dispatches = 2}));
}

TEST_F(Batches, DecodeBlocksOnTheScratchPool) {
  const auto kernel = must(kernels::CoreTransform::load(rig.context));
  std::vector<kernels::BlockPlane> planes;
  Integers expected;
  for (const PlaneSize size : {PlaneSize{8, 4}, PlaneSize{4, 12}}) {
    const Integers coefficients = noise<std::int32_t>(size.samples(), -999, 999, size.width);
    planes.push_back({rig.put(coefficients), size});
    const Integers samples = kernels::reference::inverse_core(coefficients, size);
    expected.insert(expected.end(), samples.begin(), samples.end());
  }

  for (const std::size_t allocations : {2U, 0U}) {
    bed.forget_calls();
    const PooledKernelOutput output = must(kernels::decode_blocks(kernel, rig.stream, rig.scratch, planes));
    EXPECT_EQ(bed.count(Entry::cuMemAlloc), allocations);
    EXPECT_TRUE(rig.scratch.owns(output.buffer));
    EXPECT_EQ(rig.get<std::int32_t>(output.buffer.span()), expected);
    EXPECT_EQ(output.counters, (ExecutionCounters{.kernel_dispatches = 2, .decode_kernel_dispatches = 2}));
  }
}

TEST_F(Batches, NameTheFirstBadItemAndLeaveNoStatusBehind) {
  const auto kernel = must(kernels::CoreTransform::load(rig.context));
  const kernels::BlockPlane good{rig.put(Integers(16, 1)), {4, 4}};
  const kernels::BlockPlane bad{rig.put(Integers(16, kernels::kInputLimit)), {4, 4}};

  EXPECT_THAT(kernels::decode_blocks(kernel, rig.stream, rig.scratch, std::array{good, bad, bad}),
              FailsWith(Error::kernel_status("decode_blocks, item 1", kernels::kOutOfRange)));
  EXPECT_THAT(kernels::decode_blocks(kernel, rig.stream, rig.scratch, std::array{good, good, good}),
              Succeeds());
  EXPECT_EQ(rig.scratch.stats().hits, 2U);
}

TEST_F(Batches, WaitForEarlierItemsWhenALaunchFails) {
  const auto kernel = must(kernels::CoreTransform::load(rig.context));
  const kernels::BlockPlane plane{rig.put(Integers(16, 1)), {4, 4}};
  bed.inject("cuLaunchKernel:error=launch_out_of_resources:when=2");

  EXPECT_THAT(kernels::decode_blocks(kernel, rig.stream, rig.scratch, std::array{plane, plane}),
              FailsWith(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES));
  EXPECT_TRUE(must(rig.stream.is_idle()));
  EXPECT_EQ(rig.scratch.stats().retained_buffers, 2U);
}

TEST_F(Batches, QuarantineTheirMemoryWhenNoWaitSucceeds) {
  const auto kernel = must(kernels::CoreTransform::load(rig.context));
  const kernels::BlockPlane plane{rig.put(Integers(16, 1)), {4, 4}};
  bed.inject("@wait:error=unknown");

  EXPECT_THAT(kernels::decode_blocks(kernel, rig.stream, rig.scratch, std::array{plane}),
              FailsWith(ErrorKind::completion_failed));
  EXPECT_EQ(rig.context.quarantine().totals().buffers, 2U);
}

TEST_F(Batches, OfNothingMakeNoDriverCall) {
  const auto copy = must(kernels::ByteCopy::load(rig.context));
  const auto core = must(kernels::CoreTransform::load(rig.context));
  const auto decoder = must(kernels::TileDecoder<float>::load(rig.context));
  bed.forget_calls();

  EXPECT_EQ(must(kernels::gather(copy, rig.stream, {})).buffer.size(), 0U);
  EXPECT_EQ(must(kernels::decode_blocks(core, rig.stream, rig.scratch, {})).buffer.size(), 0U);
  EXPECT_TRUE(must(decoder.decode_each(rig.stream, rig.scratch, {})).buffers.empty());
  EXPECT_TRUE(must(decoder.decode_packed(rig.stream, rig.scratch, {})).ranges.empty());
  EXPECT_THAT(bed.call_names(), testing::IsEmpty());
}

template <class Sample>
class TileBatches : public KernelTest {
 protected:
  static constexpr double kTolerance = std::integral<Sample> ? 0 : 1;
  /// Three components of 1, 3 and 0 levels, and three stores.
  static constexpr ExecutionCounters kCounters{.kernel_dispatches = 15, .decode_kernel_dispatches = 15};

  TileBatches() {
    add_tile({5, 3}, 1);
    add_tile(uses_real_driver() ? PlaneSize{515, 260} : PlaneSize{18, 11}, 3);
    add_tile({1, 2}, 0);
  }

  void add_tile(PlaneSize size, unsigned levels) {
    kernels::Tile& tile = tiles.emplace_back(kernels::Tile{.size = size, .levels = levels});
    std::array<std::vector<Sample>, 3> planes;
    for (unsigned i = 0; i < 3; ++i) {
      planes[i] = noise<Sample>(size.samples(), -60, 60, 3 * levels + i);
      tile.coefficients[i] = rig.put(planes[i]);
      kernels::reference::inverse_wavelet(planes[i], size, levels);
    }
    expected.push_back(kernels::reference::store_colour(planes[0], planes[1], planes[2]));
  }

  kernels::TileDecoder<Sample> decoder = must(kernels::TileDecoder<Sample>::load(rig.context));
  std::vector<kernels::Tile> tiles;
  std::vector<Octets> expected;
};

TYPED_TEST_SUITE(TileBatches, CodecSamples, );

TYPED_TEST(TileBatches, GiveABufferForEachTile) {
  Rig& on = this->rig;
  const KernelBatchOutput output = must(this->decoder.decode_each(on.stream, on.scratch, this->tiles));
  ASSERT_EQ(output.buffers.size(), 3U);
  for (std::size_t i = 0; i < 3; ++i) {
    EXPECT_TRUE(agree(on.get<std::uint8_t>(output.buffers[i].span()), this->expected[i], this->kTolerance));
  }
  EXPECT_EQ(output.counters, this->kCounters);
}

TYPED_TEST(TileBatches, GiveAnAlignedRangeForEachTile) {
  Rig& on = this->rig;
  const KernelRangedOutput output = must(this->decoder.decode_packed(on.stream, on.scratch, this->tiles));
  ASSERT_EQ(output.ranges.size(), 3U);
  EXPECT_EQ(output.ranges[1].offset, 48U);
  for (std::size_t i = 0; i < 3; ++i) {
    EXPECT_TRUE(agree(on.get<std::uint8_t>(must(output.item(i))), this->expected[i], this->kTolerance));
  }
  EXPECT_EQ(output.counters, this->kCounters);
}

TYPED_TEST(TileBatches, TurnDamagedCoefficientsIntoKernelStatus) {
  Rig& on = this->rig;
  std::vector<TypeParam> damaged(15);
  damaged[7] = std::integral<TypeParam> ? TypeParam{1 << 30} : std::numeric_limits<TypeParam>::quiet_NaN();
  this->tiles = {this->tiles[2], this->tiles[0]};
  this->tiles[1].coefficients[2] = on.put(damaged);

  const Error status = Error::kernel_status(
      "decode_tiles, item 1", std::integral<TypeParam> ? kernels::kOutOfRange : kernels::kNotFinite);
  EXPECT_THAT(this->decoder.decode_each(on.stream, on.scratch, this->tiles), FailsWith(status));
  EXPECT_THAT(this->decoder.decode_packed(on.stream, on.scratch, this->tiles), FailsWith(status));
  EXPECT_FALSE(on.context.is_poisoned());
}

}  // namespace
}  // namespace misfire::test
