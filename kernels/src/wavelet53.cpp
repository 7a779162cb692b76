#include <misfire/kernels/wavelet53.h>

#include "../device/lifting53.h"

namespace misfire::embedded {
std::span<const std::byte> wavelet53();
}

namespace misfire::kernels {
namespace {

using device::Axis;

constexpr Extent kBlock{32, 8};
static_assert(Wavelet53::kMaxSide == 65535 * kBlock.y);

Status check_arguments(DeviceSpan plane, DeviceSpan scratch, PlaneSize size, unsigned levels) {
  if (size.samples() == 0) return fail(Error::invalid_argument("the plane has no samples"));
  if (size.width > Wavelet53::kMaxSide || size.height > Wavelet53::kMaxSide) {
    return fail(Error::invalid_argument("the plane has a side longer than 524280"));
  }
  if (levels > Wavelet53::kMaxLevels)
    return fail(Error::invalid_argument("JPEG 2000 allows at most 32 levels"));
  const std::size_t bytes = size.samples() * sizeof(std::int32_t);
  for (const DeviceSpan& span : {plane, scratch}) {
    if (span.size() < bytes) return fail(Error::output_too_small(bytes, span.size()));
    if (span.address() % sizeof(std::int32_t) != 0) {
      return fail(Error::invalid_argument("a plane is not aligned for 32-bit samples"));
    }
  }
  if (plane.address() < scratch.address() + bytes && scratch.address() < plane.address() + bytes) {
    return fail(Error::invalid_argument("the plane and the scratch buffer overlap"));
  }
  return {};
}

Status launch_pass(const Stream& stream, const Kernel& kernel, Axis axis, DeviceSpan in, DeviceSpan out,
                   PlaneSize size, unsigned level) {
  const PlaneSize band = size.low_band(level);
  const PlaneSize pairs = band.low_band(1);
  const unsigned across = axis == Axis::rows ? pairs.width : band.width;
  const unsigned down = axis == Axis::rows ? band.height : pairs.height;
  const Extent grid{(across + kBlock.x - 1) / kBlock.x, (down + kBlock.y - 1) / kBlock.y};
  return stream.launch(kernel, {grid, kBlock}, in, out, device::Region{band.width, band.height, size.width});
}

}  // namespace

Result<Wavelet53> Wavelet53::load(const Context& context) {
  const Result<Module> module = Module::load(context, embedded::wavelet53());
  if (!module) return fail(module.error());
  const auto find = [&](const char* rows_name, const char* columns_name) -> Result<Passes> {
    Result<Kernel> rows = module->kernel(rows_name);
    if (!rows) return fail(rows.error());
    Result<Kernel> columns = module->kernel(columns_name);
    if (!columns) return fail(columns.error());
    return Passes{std::move(*rows), std::move(*columns)};
  };
  Result<Passes> forward = find("forward53_rows", "forward53_columns");
  if (!forward) return fail(forward.error());
  Result<Passes> inverse = find("inverse53_rows", "inverse53_columns");
  if (!inverse) return fail(inverse.error());
  return Wavelet53{std::move(*forward), std::move(*inverse)};
}

// Rounding makes the order of the passes matter: the standard analyses columns first.
Result<ExecutionCounters> Wavelet53::forward(const Stream& stream, DeviceSpan plane, DeviceSpan scratch,
                                             PlaneSize size, unsigned levels) const {
  Status status = check_arguments(plane, scratch, size, levels);
  for (unsigned level = 0; status && level < levels; ++level) {
    status = launch_pass(stream, forward_.columns, Axis::columns, plane, scratch, size, level);
    if (status) status = launch_pass(stream, forward_.rows, Axis::rows, scratch, plane, size, level);
  }
  if (!status) return fail(status.error());
  return ExecutionCounters{.kernel_dispatches = std::size_t{2} * levels};
}

Result<ExecutionCounters> Wavelet53::inverse(const Stream& stream, DeviceSpan plane, DeviceSpan scratch,
                                             PlaneSize size, unsigned levels) const {
  Status status = check_arguments(plane, scratch, size, levels);
  for (unsigned level = levels; status && level-- > 0;) {
    status = launch_pass(stream, inverse_.rows, Axis::rows, plane, scratch, size, level);
    if (status) status = launch_pass(stream, inverse_.columns, Axis::columns, scratch, plane, size, level);
  }
  if (!status) return fail(status.error());
  const std::size_t launches = std::size_t{2} * levels;
  return ExecutionCounters{.kernel_dispatches = launches, .decode_kernel_dispatches = launches};
}

}  // namespace misfire::kernels
