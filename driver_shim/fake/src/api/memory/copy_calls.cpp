// Linear copies, and fills.
#include "api/bind.h"
#include "api/memory/copying.h"

namespace misfire::fake {
namespace {

CUresult copy_between(Request& request, CopyEnd to, CopyEnd from, std::size_t bytes, CUstream handle,
                      Timing timing) {
  const auto stream = request.stream(handle);
  if (!stream) return stream.error();
  if (bytes == 0) return CUDA_SUCCESS;
  auto destination = find_region(request, to, {bytes}, Side::destination);
  if (!destination) return destination.error();
  auto source = find_region(request, from, {bytes}, Side::source);
  if (!source) return source.error();
  return submit_copy(request, **stream, {std::move(*destination), std::move(*source)}, timing);
}

template <class To, class From>
CUresult copy_sync(Request& request, Context& /*current*/, To to, From from, std::size_t bytes) {
  return copy_between(request, copy_end(to), copy_end(from), bytes, nullptr, Timing::synchronous);
}

template <class To, class From>
CUresult copy_async(Request& request, To to, From from, std::size_t bytes, CUstream stream) {
  return copy_between(request, copy_end(to), copy_end(from), bytes, stream, Timing::asynchronous);
}

CUresult copy_unified(Request& request, Context& /*current*/, CUdeviceptr to, CUdeviceptr from,
                      std::size_t bytes) {
  return copy_between(request, {to, Pageable::allowed}, {from, Pageable::allowed}, bytes, nullptr,
                      Timing::synchronous);
}

CUresult copy_unified_async(Request& request, CUdeviceptr to, CUdeviceptr from, std::size_t bytes,
                            CUstream stream) {
  return copy_between(request, {to, Pageable::allowed}, {from, Pageable::allowed}, bytes, stream,
                      Timing::asynchronous);
}

CUresult copy_peer(Request& request, Context& current, CUdeviceptr to, CUcontext to_context, CUdeviceptr from,
                   CUcontext from_context, std::size_t bytes) {
  const CUresult code = check_peer_contexts(request, to_context, from_context);
  return code == CUDA_SUCCESS ? copy_sync(request, current, to, from, bytes) : code;
}

CUresult copy_peer_async(Request& request, CUdeviceptr to, CUcontext to_context, CUdeviceptr from,
                         CUcontext from_context, std::size_t bytes, CUstream stream) {
  const CUresult code = check_peer_contexts(request, to_context, from_context);
  return code == CUDA_SUCCESS ? copy_async(request, to, from, bytes, stream) : code;
}

/// The shape's width counts elements.
CUresult fill_elements(Request& request, CUdeviceptr address, std::uint32_t value, std::size_t width,
                       Shape shape, CUstream handle, Timing timing) {
  const auto stream = request.stream(handle);
  if (!stream) return stream.error();
  if (shape.is_empty()) return CUDA_SUCCESS;
  shape.width = saturated(shape.width, width);
  if (address % width != 0) return CUDA_ERROR_INVALID_VALUE;
  if (shape.rows > 1 && (shape.pitch % width != 0 || shape.pitch < shape.width)) {
    return request.fail(CUDA_ERROR_INVALID_VALUE,
                        "the pitch has to be a whole number of elements, and at least a row");
  }
  const auto region = find_region(request, copy_end(address), shape, Side::destination);
  if (!region && (*stream)->capture != nullptr) {
    // The driver looks at the range only when the graph is instantiated.
    request.enqueue(**stream, Fill{{.range = {address, shape.width}, .shape = shape}, value, width});
    return CUDA_SUCCESS;
  }
  if (!region) return region.error();
  Fill fill{*region, value, width};
  if (timing == Timing::synchronous && (!region->is_on_device() || region->makes_calls_wait()))
    return request.perform(**stream, std::move(fill));
  request.enqueue(**stream, std::move(fill));
  return CUDA_SUCCESS;
}

template <class Element>
CUresult fill_sync(Request& request, Context& /*current*/, CUdeviceptr address, Element value,
                   std::size_t count) {
  return fill_elements(request, address, value, sizeof value, {count}, nullptr, Timing::synchronous);
}

template <class Element>
CUresult fill_async(Request& request, CUdeviceptr address, Element value, std::size_t count,
                    CUstream stream) {
  return fill_elements(request, address, value, sizeof value, {count}, stream, Timing::asynchronous);
}

template <class Element>
CUresult fill_rows_sync(Request& request, Context& /*current*/, CUdeviceptr address, std::size_t pitch,
                        Element value, std::size_t count, std::size_t rows) {
  return fill_elements(request, address, value, sizeof value, {count, rows, 1, pitch}, nullptr,
                       Timing::synchronous);
}

template <class Element>
CUresult fill_rows_async(Request& request, CUdeviceptr address, std::size_t pitch, Element value,
                         std::size_t count, std::size_t rows, CUstream stream) {
  return fill_elements(request, address, value, sizeof value, {count, rows, 1, pitch}, stream,
                       Timing::asynchronous);
}

}  // namespace

void bind_copy_calls(Bindings& bindings) {
  bindings.bind<copy_sync<CUdeviceptr, const void*>, Entry::cuMemcpyHtoD>();
  bindings.bind<copy_sync<void*, CUdeviceptr>, Entry::cuMemcpyDtoH>();
  bindings.bind<copy_sync<CUdeviceptr, CUdeviceptr>, Entry::cuMemcpyDtoD>();
  bindings.bind<copy_unified, Entry::cuMemcpy>();
  bindings.bind<copy_async<CUdeviceptr, const void*>, Entry::cuMemcpyHtoDAsync>();
  bindings.bind<copy_async<void*, CUdeviceptr>, Entry::cuMemcpyDtoHAsync>();
  bindings.bind<copy_async<CUdeviceptr, CUdeviceptr>, Entry::cuMemcpyDtoDAsync>();
  bindings.bind<copy_unified_async, Entry::cuMemcpyAsync>();
  bindings.bind<copy_peer, Entry::cuMemcpyPeer>();
  bindings.bind<copy_peer_async, Entry::cuMemcpyPeerAsync>();
  bindings.bind<fill_sync<std::uint8_t>, Entry::cuMemsetD8>();
  bindings.bind<fill_sync<std::uint16_t>, Entry::cuMemsetD16>();
  bindings.bind<fill_sync<std::uint32_t>, Entry::cuMemsetD32>();
  bindings.bind<fill_async<std::uint8_t>, Entry::cuMemsetD8Async>();
  bindings.bind<fill_async<std::uint16_t>, Entry::cuMemsetD16Async>();
  bindings.bind<fill_async<std::uint32_t>, Entry::cuMemsetD32Async>();
  bindings.bind<fill_rows_sync<std::uint8_t>, Entry::cuMemsetD2D8>();
  bindings.bind<fill_rows_sync<std::uint16_t>, Entry::cuMemsetD2D16>();
  bindings.bind<fill_rows_sync<std::uint32_t>, Entry::cuMemsetD2D32>();
  bindings.bind<fill_rows_async<std::uint8_t>, Entry::cuMemsetD2D8Async>();
  bindings.bind<fill_rows_async<std::uint16_t>, Entry::cuMemsetD2D16Async>();
  bindings.bind<fill_rows_async<std::uint32_t>, Entry::cuMemsetD2D32Async>();
}

}  // namespace misfire::fake
