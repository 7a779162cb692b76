// What the calls that copy have in common: where their ends lie, and which of them wait.
#pragma once

#include "api/request.h"

namespace misfire::fake {

/// The last is asynchronous, and lets the driver read even a pageable source as late as the copy's turn.
enum class Timing { synchronous, asynchronous, in_stream_order };

/// Whether a parameter can take pageable memory.
enum class Pageable { refused, allowed };

/// One end of a copy, as the entry point's parameters give it.
struct CopyEnd {
  CUdeviceptr address;
  Pageable pageable;
};

[[nodiscard]] inline CopyEnd copy_end(CUdeviceptr device) { return {device, Pageable::refused}; }
[[nodiscard]] inline CopyEnd copy_end(const void* host) { return {address_of(host), Pageable::allowed}; }

using FoundRegion = tl::expected<Region, CUresult>;

enum class Side { source, destination };

/// The shape is not empty, and its rows do not overlap.
[[nodiscard]] FoundRegion find_region(Request& request, CopyEnd end, const Shape& shape, Side side);

/// A peer copy names a context for each end. It may be null, since the address says where the memory is.
[[nodiscard]] CUresult check_peer_contexts(Request& request, CUcontext to, CUcontext from);

/// The box is not empty.
[[nodiscard]] tl::expected<Copy, CUresult> find_copy(Request& request, const CUDA_MEMCPY3D& description);

/// Queues the copy, and waits where a real driver would.
[[nodiscard]] CUresult submit_copy(Request& request, Stream& stream, Copy copy, Timing timing);

}  // namespace misfire::fake
