#include "copying.h"

namespace misfire::fake {
namespace {

/// The source is read now, and the device is written in the stream's turn.
CUresult upload_pageable(Request& request, Stream& stream, Copy copy, Timing timing) {
  const std::shared_ptr<Stream> kept = stream.shared_from_this();
  if (timing == Timing::synchronous) {
    const CUresult waited = request.system.scheduler.wait(request.lock, stream);
    if (waited != CUDA_SUCCESS) return waited;
  }
  request.enqueue(stream, stage(std::move(copy)));
  return CUDA_SUCCESS;
}

}  // namespace

FoundRegion find_region(Request& request, CopyEnd end, const Shape& shape) {
  const std::size_t slice = saturated(shape.rows - 1, shape.pitch, shape.width);
  const Range range{end.address, saturated(shape.slices - 1, shape.slice_pitch, slice)};
  const auto& allocation = request.system.memory.find(range.address);
  if (allocation && allocation->range.contains(range)) return Region{allocation, range, shape};
  const bool can_be_host = range.address != 0 && !Memory::kDeviceSpace.contains(range.address) &&
                           range.bytes <= SIZE_MAX - range.address;
  if (!allocation && end.pageable == Pageable::allowed && can_be_host) return Region{nullptr, range, shape};
  return tl::unexpected{request.fail(CUDA_ERROR_INVALID_VALUE, "the " + std::to_string(range.bytes) +
                                                                   " bytes at " + hex(range.address) +
                                                                   " are not within one allocation")};
}

CUresult submit_copy(Request& request, Stream& stream, Copy copy, Timing timing) {
  if (copy.from.is_pageable() && copy.to.is_on_device()) {
    return upload_pageable(request, stream, std::move(copy), timing);
  }
  const bool within_device = copy.from.is_on_device() && copy.to.is_on_device();
  const bool has_pageable_end = copy.from.is_pageable() || copy.to.is_pageable();
  const bool within_host = !copy.from.is_on_device() && !copy.to.is_on_device();
  if (has_pageable_end || within_host || (timing == Timing::synchronous && !within_device)) {
    return request.perform(stream, std::move(copy));
  }
  request.enqueue(stream, std::move(copy));
  return CUDA_SUCCESS;
}

}  // namespace misfire::fake
