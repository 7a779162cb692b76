// Copies of rectangles and boxes, and copies to and from arrays.
#include "api/bind.h"
#include "api/memory/copying.h"

#include <bit>
#include <tuple>

namespace misfire::fake {
namespace {

/// One end of a copy of a box.
struct BoxEnd {
  unsigned type = 0;  ///< a CUmemorytype, or whatever else the caller stored
  const void* host = nullptr;
  CUdeviceptr device = 0;
  CUarray array = nullptr;
  std::size_t x = 0;  ///< in bytes
  std::size_t y = 0;
  std::size_t z = 0;
  std::size_t pitch = 0;  ///< 0 if the rows have no padding
  std::size_t rows = 0;   ///< of a whole slice; 0 if there are no others
  Side side = Side::source;
};

tl::unexpected<CUresult> refuse_box(Request& request, const char* reason) {
  return tl::unexpected{request.fail(CUDA_ERROR_INVALID_VALUE, reason)};
}

bool is_within(std::size_t start, std::size_t count, std::size_t limit) {
  return start <= limit && count <= limit - start;
}

FoundRegion find_in_memory(Request& request, CopyEnd start, const BoxEnd& end, Shape shape) {
  shape.pitch = end.pitch != 0 ? end.pitch : shape.width;
  // In a pool's memory and in a mapping, a driver takes the offsets for a part of the address.
  const auto& allocation = request.system.memory.find(start.address);
  const bool has_offsets = !allocation || (allocation->use != Use::pooled && allocation->use != Use::mapping);
  if (end.pitch != 0 && !is_within(has_offsets ? end.x : 0, shape.width, end.pitch))
    return refuse_box(request, "a row goes past the pitch");
  if (end.rows != 0 && !is_within(has_offsets ? end.y : 0, shape.rows, end.rows)) {
    return refuse_box(request, "the rows go past the height of a slice");
  }
  if (start.address == 0) return refuse_box(request, "one end of the copy is null");
  shape.slice_pitch = saturated(shape.pitch, end.rows != 0 ? end.rows : shape.rows);
  start.address =
      saturated(saturated(end.z, shape.slice_pitch, saturated(end.y, shape.pitch, end.x)), 1, start.address);
  return find_region(request, start, shape, end.side);
}

FoundRegion find_in_array(Request& request, BoxEnd end, const Shape& shape) {
  if (end.array == nullptr) return refuse_box(request, "the array is null");
  const auto found = request.array(end.array);
  if (!found) return tl::unexpected{found.error()};
  const Array& array = **found;
  if (!is_within(end.x, shape.width, array.row_bytes) || !is_within(end.y, shape.rows, array.rows()) ||
      !is_within(end.z, shape.slices, array.slices())) {
    return refuse_box(request, "the copy leaves the array");
  }
  end.pitch = array.pitch;
  end.rows = array.rows();
  return find_in_memory(request, copy_end(array.address), end, shape);
}

FoundRegion find_box(Request& request, const BoxEnd& end, const Shape& shape) {
  switch (end.type) {
    case CU_MEMORYTYPE_HOST: return find_in_memory(request, copy_end(end.host), end, shape);
    case CU_MEMORYTYPE_DEVICE: return find_in_memory(request, copy_end(end.device), end, shape);
    case CU_MEMORYTYPE_UNIFIED: return find_in_memory(request, {end.device, Pageable::allowed}, end, shape);
    case CU_MEMORYTYPE_ARRAY: return find_in_array(request, end, shape);
    default: return refuse_box(request, "one end of the copy has no memory type");
  }
}

tl::expected<Copy, CUresult> find_boxes(Request& request, BoxEnd to, const BoxEnd& from, const Shape& shape) {
  to.side = Side::destination;
  auto destination = find_box(request, to, shape);
  if (!destination) return tl::unexpected{destination.error()};
  auto source = find_box(request, from, shape);
  if (!source) return tl::unexpected{source.error()};
  return Copy{std::move(*destination), std::move(*source)};
}

CUresult copy_box(Request& request, const BoxEnd& to, const BoxEnd& from, const Shape& shape, CUstream handle,
                  Timing timing) {
  const auto stream = request.stream(handle);
  if (!stream) return stream.error();
  if (shape.is_empty()) return CUDA_SUCCESS;
  auto copy = find_boxes(request, to, from, shape);
  return copy ? submit_copy(request, **stream, std::move(*copy), timing) : copy.error();
}

template <class Description>
std::tuple<BoxEnd, BoxEnd, Shape> boxes_of(const Description& d) {
  BoxEnd to{std::bit_cast<unsigned>(d.dstMemoryType),
            d.dstHost,
            d.dstDevice,
            d.dstArray,
            d.dstXInBytes,
            d.dstY,
            0,
            d.dstPitch};
  BoxEnd from{std::bit_cast<unsigned>(d.srcMemoryType),
              d.srcHost,
              d.srcDevice,
              d.srcArray,
              d.srcXInBytes,
              d.srcY,
              0,
              d.srcPitch};
  Shape shape{d.WidthInBytes, d.Height};
  if constexpr (!std::is_same_v<Description, CUDA_MEMCPY2D>) {
    to.z = d.dstZ;
    to.rows = d.dstHeight;
    from.z = d.srcZ;
    from.rows = d.srcHeight;
    shape.slices = d.Depth;
  }
  return {to, from, shape};
}

template <class Description>
CUresult copy_described(Request& request, const Description* description, CUstream stream, Timing timing) {
  if (description == nullptr) return CUDA_ERROR_INVALID_VALUE;
  if constexpr (std::is_same_v<Description, CUDA_MEMCPY3D_PEER>) {
    const CUresult code = check_peer_contexts(request, description->dstContext, description->srcContext);
    if (code != CUDA_SUCCESS) return code;
  }
  const auto [to, from, shape] = boxes_of(*description);
  return copy_box(request, to, from, shape, stream, timing);
}

template <class Description>
CUresult copy_box_sync(Request& request, Context& /*current*/, const Description* description) {
  return copy_described(request, description, nullptr, Timing::synchronous);
}

template <class Description>
CUresult copy_box_async(Request& request, const Description* description, CUstream stream) {
  return copy_described(request, description, stream, Timing::asynchronous);
}

BoxEnd box_end(const void* host) { return {.type = CU_MEMORYTYPE_HOST, .host = host}; }
BoxEnd box_end(CUdeviceptr device) { return {.type = CU_MEMORYTYPE_DEVICE, .device = device}; }
BoxEnd box_end(CUarray array, std::size_t offset) {
  return {.type = CU_MEMORYTYPE_ARRAY, .array = array, .x = offset};
}

template <class From>
CUresult copy_to_array(Request& request, Context& /*current*/, CUarray to, std::size_t offset, From from,
                       std::size_t bytes) {
  return copy_box(request, box_end(to, offset), box_end(from), {bytes}, nullptr, Timing::synchronous);
}

template <class To>
CUresult copy_from_array(Request& request, Context& /*current*/, To to, CUarray from, std::size_t offset,
                         std::size_t bytes) {
  return copy_box(request, box_end(to), box_end(from, offset), {bytes}, nullptr, Timing::synchronous);
}

CUresult copy_between_arrays(Request& request, Context& /*current*/, CUarray to, std::size_t to_offset,
                             CUarray from, std::size_t from_offset, std::size_t bytes) {
  return copy_box(request, box_end(to, to_offset), box_end(from, from_offset), {bytes}, nullptr,
                  Timing::synchronous);
}

CUresult copy_to_array_async(Request& request, CUarray to, std::size_t offset, const void* from,
                             std::size_t bytes, CUstream stream) {
  return copy_box(request, box_end(to, offset), box_end(from), {bytes}, stream, Timing::asynchronous);
}

CUresult copy_from_array_async(Request& request, void* to, CUarray from, std::size_t offset,
                               std::size_t bytes, CUstream stream) {
  return copy_box(request, box_end(to), box_end(from, offset), {bytes}, stream, Timing::asynchronous);
}

}  // namespace

tl::expected<Copy, CUresult> find_copy(Request& request, const CUDA_MEMCPY3D& description) {
  const auto [to, from, shape] = boxes_of(description);
  return find_boxes(request, to, from, shape);
}

void bind_pitched_calls(Bindings& bindings) {
  bindings.bind<copy_box_sync<CUDA_MEMCPY2D>, Entry::cuMemcpy2D, Entry::cuMemcpy2DUnaligned>();
  bindings.bind<copy_box_sync<CUDA_MEMCPY3D>, Entry::cuMemcpy3D>();
  bindings.bind<copy_box_async<CUDA_MEMCPY2D>, Entry::cuMemcpy2DAsync>();
  bindings.bind<copy_box_async<CUDA_MEMCPY3D>, Entry::cuMemcpy3DAsync>();
  bindings.bind<copy_box_sync<CUDA_MEMCPY3D_PEER>, Entry::cuMemcpy3DPeer>();
  bindings.bind<copy_box_async<CUDA_MEMCPY3D_PEER>, Entry::cuMemcpy3DPeerAsync>();
  bindings.bind<copy_to_array<const void*>, Entry::cuMemcpyHtoA>();
  bindings.bind<copy_to_array<CUdeviceptr>, Entry::cuMemcpyDtoA>();
  bindings.bind<copy_from_array<void*>, Entry::cuMemcpyAtoH>();
  bindings.bind<copy_from_array<CUdeviceptr>, Entry::cuMemcpyAtoD>();
  bindings.bind<copy_between_arrays, Entry::cuMemcpyAtoA>();
  bindings.bind<copy_to_array_async, Entry::cuMemcpyHtoAAsync>();
  bindings.bind<copy_from_array_async, Entry::cuMemcpyAtoHAsync>();
}

}  // namespace misfire::fake
