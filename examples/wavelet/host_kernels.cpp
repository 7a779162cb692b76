#include "host_kernels.h"

#include "../../kernels/device/lifting53.h"

namespace wavelet {
namespace {

using misfire::device::Axis;
using misfire::device::Direction;

misfire::HostKernel lifting(Direction direction, Axis axis) {
  return [=](misfire::KernelLaunch& launch) {
    const auto region = launch.parameter<misfire::device::Region>(2);
    const std::size_t count = std::size_t{region.height - 1} * region.stride + region.width;
    const auto in = launch.read<std::int32_t>(launch.parameter<CUdeviceptr>(0), count);
    const auto out = launch.write<std::int32_t>(launch.parameter<CUdeviceptr>(1), count);
    const unsigned across = launch.grid().x * launch.block().x;
    const unsigned down = launch.grid().y * launch.block().y;
    for (unsigned y = 0; y < down; ++y) {
      for (unsigned x = 0; x < across; ++x) lift53(direction, axis, in.data(), out.data(), region, x, y);
    }
  };
}

}  // namespace

misfire::FakeDriver make_fake(misfire::FakeOptions options) {
  misfire::FakeDriver fake{std::move(options)};
  fake.register_kernel("forward53_columns", lifting(Direction::forward, Axis::columns));
  fake.register_kernel("forward53_rows", lifting(Direction::forward, Axis::rows));
  fake.register_kernel("inverse53_rows", lifting(Direction::inverse, Axis::rows));
  fake.register_kernel("inverse53_columns", lifting(Direction::inverse, Axis::columns));
  return fake;
}

}  // namespace wavelet
