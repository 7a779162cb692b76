#include "lifting53.h"

using misfire::device::Axis;
using misfire::device::Direction;
using misfire::device::Region;

namespace {

template <Direction direction, Axis axis>
__device__ void lift(const std::int32_t* in, std::int32_t* out, Region region) {
  const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
  misfire::device::lift53(direction, axis, in, out, region, x, y);
}

}  // namespace

extern "C" __global__ void forward53_columns(const std::int32_t* in, std::int32_t* out, Region region) {
  lift<Direction::forward, Axis::columns>(in, out, region);
}

extern "C" __global__ void forward53_rows(const std::int32_t* in, std::int32_t* out, Region region) {
  lift<Direction::forward, Axis::rows>(in, out, region);
}

extern "C" __global__ void inverse53_rows(const std::int32_t* in, std::int32_t* out, Region region) {
  lift<Direction::inverse, Axis::rows>(in, out, region);
}

extern "C" __global__ void inverse53_columns(const std::int32_t* in, std::int32_t* out, Region region) {
  lift<Direction::inverse, Axis::columns>(in, out, region);
}
