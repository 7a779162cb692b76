#include "api/memory/copying.h"

#include <misfire/detail/text.h>

#include "api/call_checks.h"

#include <algorithm>

namespace misfire::fake {
namespace {

/// The driver passes pageable memory through a buffer of this size, which empties only as the stream runs.
constexpr std::size_t kStagingBytes = std::size_t{2} << 20;

/// The source is read now, and the device is written in the stream's turn.
CUresult upload_pageable(Request& request, Stream& stream, Copy copy, Timing timing) {
  const PageableSource late_source =
      timing == Timing::in_stream_order ? PageableSource{copy.from.range} : PageableSource{};
  const std::shared_ptr<Stream> kept = stream.shared_from_this();
  if (timing == Timing::synchronous || copy.from.shape.bytes() > kStagingBytes) {
    const CUresult waited = request.system.scheduler.wait(request.lock, stream);
    if (waited != CUDA_SUCCESS) return waited;
  }
  StagedCopy staged = stage(std::move(copy));
  staged.late_source = late_source;
  request.enqueue(stream, std::move(staged));
  return CUDA_SUCCESS;
}

/// Copies reach the memory of other devices without peer access.
bool may_copy(const Allocation& allocation, Side side) {
  if (!allocation.physical) return side == Side::source || !allocation.is_read_only;
  return allocation.grants.widest() >=
         (side == Side::source ? CU_MEM_ACCESS_FLAGS_PROT_READ : CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
}

/// Adds the mappings that follow the region's first. False if they leave some of it out.
bool cover(const Memory& memory, Region& region) {
  const Allocation* last = region.allocation.get();
  while (region.range.contains(last->range.address + last->range.bytes)) {
    const auto& next = memory.find(last->range.address + last->range.bytes);
    if (!last->physical || !next || !next->physical) return false;
    last = region.neighbours.emplace_back(next).get();
  }
  return true;
}

CUresult submit_in_context(Request& request, Stream& stream, Copy copy, Timing timing) {
  if (timing == Timing::synchronous && (copy.from.makes_calls_wait() || copy.to.makes_calls_wait())) {
    return request.perform(stream, std::move(copy));
  }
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

/// The legacy streams of the other contexts whose device memory the copy touches.
std::vector<std::shared_ptr<Stream>> foreign_streams(System& system, const Stream& stream, const Copy& copy) {
  std::vector<std::shared_ptr<Stream>> streams;
  if (!copy.to.is_on_device() || !copy.from.is_on_device()) return streams;
  for (const Region* end : {&copy.to, &copy.from}) {
    if (end->allocation->context == stream.context) continue;
    if (const Context* owner = system.contexts.find(end->allocation->context))
      streams.push_back(owner->legacy_stream);
  }
  return streams;
}

}  // namespace

FoundRegion find_region(Request& request, CopyEnd end, const Shape& shape, Side side) {
  const std::size_t slice = saturated(shape.rows - 1, shape.pitch, shape.width);
  const Range range{end.address, saturated(shape.slices - 1, shape.slice_pitch, slice)};
  const auto refuse = [&](const char* reason) {
    return tl::unexpected{request.fail(
        CUDA_ERROR_INVALID_VALUE,
        "the " + std::to_string(range.bytes) + " bytes at " + text::hex(range.address) + reason)};
  };
  Region region{request.system.memory.find_unfreed(range.address), range, shape};
  if (region.is_pageable() && request.may_make_node) {
    const auto& unallocated = request.system.memory.find(range.address);
    if (unallocated && unallocated->use == Use::graph) region.allocation = unallocated;
  }
  const bool can_be_host = range.address != 0 && !Memory::kDeviceSpace.contains(range.address) &&
                           range.bytes <= SIZE_MAX - range.address;
  if (region.is_pageable() || !cover(request.system.memory, region)) {
    check_refused_range(request, range);
    if (!region.is_pageable() || end.pageable != Pageable::allowed || !can_be_host)
      return refuse(" are not within one allocation");
    if (request.may_make_node && side == Side::source) region.kept = PageableSource{range};
    return region;
  }
  const auto is_open = [&](const auto& allocation) { return may_copy(*allocation, side); };
  if (!is_open(region.allocation) ||
      !std::all_of(region.neighbours.begin(), region.neighbours.end(), is_open)) {
    if (const Allocation& first = *region.allocation;
        first.physical && first.grants.widest() == CU_MEM_ACCESS_FLAGS_PROT_NONE) {
      request.system.findings.report(FindingKind::out_of_bounds,
                                     "a copy or fill of " + std::to_string(range.bytes) +
                                         " bytes is in a mapping that cuMemSetAccess has not opened",
                                     {{"mapped", first.created}, {"used", request.system.callers.current()}});
    }
    return refuse(side == Side::source ? " may not be read" : " may not be written");
  }
  return region;
}

CUresult check_peer_contexts(Request& request, CUcontext to, CUcontext from) {
  for (CUcontext handle : {to, from}) {
    if (handle == nullptr) continue;
    if (const auto context = request.context(handle); !context) return context.error();
  }
  return CUDA_SUCCESS;
}

CUresult submit_copy(Request& request, Stream& stream, Copy copy, Timing timing) {
  if (stream.capture != nullptr) {
    request.enqueue(stream, std::move(copy));
    return CUDA_SUCCESS;
  }
  if (timing != Timing::synchronous) return submit_in_context(request, stream, std::move(copy), timing);
  // A synchronous copy between contexts takes its turn in each of them.
  const auto others = foreign_streams(request.system, stream, copy);
  for (const auto& other : others) request.enqueue(stream, Marker{}, {request.enqueue(*other, Marker{})});
  const bool waits = copy.from.makes_calls_wait() || copy.to.makes_calls_wait();
  if (others.empty() || waits) return submit_in_context(request, stream, std::move(copy), timing);
  const Point copied = request.enqueue(stream, std::move(copy));
  for (const auto& other : others) request.enqueue(*other, Marker{}, {copied});
  return CUDA_SUCCESS;
}

}  // namespace misfire::fake
