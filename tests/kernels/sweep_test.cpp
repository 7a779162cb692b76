// Every launcher, with each of its driver calls failed in turn. Errors leave by exception.
#include <misfire/testing/sweep.h>

#include "rig.h"

namespace misfire::test {
namespace {

constexpr PlaneSize kSwept{4, 4};

/// `use` gets a plane of integers. Floats go through the same launchers.
void expect_every_fault_survived(Octets (*use)(Rig&, DeviceSpan)) {
  MISFIRE_FAKE_ONLY("each run has a driver of its own");
  const SweepReport report = sweep([use](Driver driver) {
    Rig rig{std::move(driver)};
    return use(rig, rig.put(noise<std::int32_t>(kSwept.samples(), 0, 99)));
  });
  EXPECT_THAT(report, HasNoFindings());
  EXPECT_EQ(report.count(SweepRun::Outcome::not_fired), 0U);
  EXPECT_THAT(report.runs, testing::Contains(testing::Field(&SweepRun::call, "cuLaunchKernel")));
}

TEST(KernelSweeps, Copy) {
  expect_every_fault_survived([](Rig& rig, DeviceSpan plane) {
    const DeviceSpan target = rig.blank(64);
    must(must(kernels::ByteCopy::load(rig.context)).copy(rig.stream, target, plane));
    return rig.get<std::uint8_t>(target);
  });
}

TEST(KernelSweeps, Wavelet) {
  expect_every_fault_survived([](Rig& rig, DeviceSpan plane) {
    const auto wavelet = must(kernels::Wavelet53::load(rig.context));
    const DeviceSpan memory = rig.blank(80);
    const DeviceSpan coefficients = must(memory.subspan(0, 64));
    const DeviceSpan scratch = must(memory.subspan(64, 16));
    must(wavelet.forward(rig.stream, coefficients, plane, scratch, kSwept, 2));
    must(wavelet.inverse(rig.stream, plane, coefficients, scratch, kSwept, 2));
    return rig.get<std::uint8_t>(plane);
  });
}

TEST(KernelSweeps, ColourStore) {
  expect_every_fault_survived([](Rig& rig, DeviceSpan plane) {
    const auto kernel = must(kernels::ColourStore<std::int32_t>::load(rig.context));
    const DeviceSpan target = rig.blank(48);
    must(kernel.store(rig.stream, target, {plane, plane, plane}, rig.status_word(), kSwept));
    return rig.get<std::uint8_t>(target);
  });
}

TEST(KernelSweeps, CoreTransform) {
  expect_every_fault_survived([](Rig& rig, DeviceSpan plane) {
    const auto kernel = must(kernels::CoreTransform::load(rig.context));
    const DeviceSpan target = rig.blank(64);
    must(kernel.inverse(rig.stream, target, plane, rig.status_word(), kSwept));
    return rig.get<std::uint8_t>(target);
  });
}

TEST(KernelSweeps, Gather) {
  expect_every_fault_survived([](Rig& rig, DeviceSpan plane) {
    const auto kernel = must(kernels::ByteCopy::load(rig.context));
    return rig.get<std::uint8_t>(
        must(kernels::gather(kernel, rig.stream, std::array{plane, plane})).buffer.span());
  });
}

TEST(KernelSweeps, DecodeBlocks) {
  expect_every_fault_survived([](Rig& rig, DeviceSpan plane) {
    const auto kernel = must(kernels::CoreTransform::load(rig.context));
    const std::vector<kernels::BlockPlane> planes(2, {plane, kSwept});
    return rig.get<std::uint8_t>(
        must(kernels::decode_blocks(kernel, rig.stream, rig.scratch, planes)).buffer.span());
  });
}

TEST(KernelSweeps, DecodeEach) {
  expect_every_fault_survived([](Rig& rig, DeviceSpan plane) {
    const auto decoder = must(kernels::TileDecoder<std::int32_t>::load(rig.context));
    // The next test covers the wavelet, whose PTX is slow to decode in every run.
    const std::vector<kernels::Tile> tiles(2, {{plane, plane, plane}, kSwept, 0});
    return rig.get<std::uint8_t>(must(decoder.decode_each(rig.stream, rig.scratch, tiles)).buffers[0].span());
  });
}

TEST(KernelSweeps, DecodePacked) {
  expect_every_fault_survived([](Rig& rig, DeviceSpan plane) {
    const auto decoder = must(kernels::TileDecoder<std::int32_t>::load(rig.context));
    const std::array tiles{kernels::Tile{{plane, plane, plane}, kSwept, 1}};
    return rig.get<std::uint8_t>(must(decoder.decode_packed(rig.stream, rig.scratch, tiles)).buffer.span());
  });
}

}  // namespace
}  // namespace misfire::test
