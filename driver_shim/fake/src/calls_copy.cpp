// Linear copies and fills, and which of them wait.
#include "bind.h"

#include <limits>

namespace misfire::fake {
namespace {

enum class Timing { synchronous, asynchronous };

/// Whether a parameter can take pageable memory.
enum class Pageable { refused, allowed };

tl::expected<Region, CUresult> find_region(Request& request, Range range, Pageable pageable) {
  const auto& allocation = request.system.memory.find(range.address);
  if (allocation && allocation->range.contains(range)) return Region{allocation, range};
  const bool can_be_host = range.address != 0 && !Memory::kDeviceSpace.contains(range.address);
  if (!allocation && pageable == Pageable::allowed && can_be_host) return Region{nullptr, range};
  return tl::unexpected{request.fail(CUDA_ERROR_INVALID_VALUE, "the " + std::to_string(range.bytes) +
                                                                   " bytes at " + hex(range.address) +
                                                                   " are not within one allocation")};
}

/// The source is read now, and the device is written in the stream's turn.
CUresult upload_pageable(Request& request, Stream& stream, Copy copy, Timing timing) {
  const std::shared_ptr<Stream> kept = stream.shared_from_this();
  if (timing == Timing::synchronous) {
    const CUresult waited = request.system.scheduler.wait(request.lock, stream);
    if (waited != CUDA_SUCCESS) return waited;
  }
  const std::byte* source = copy.from.touch();
  request.enqueue(stream, StagedCopy{std::move(copy.to), {source, source + copy.from.range.bytes}});
  return CUDA_SUCCESS;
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

/// One end of a copy, as the entry point's parameter gives it.
struct CopyEnd {
  CUdeviceptr address;
  Pageable pageable;
};

CopyEnd copy_end(CUdeviceptr device) { return {device, Pageable::refused}; }
CopyEnd copy_end(const void* host) { return {address_of(host), Pageable::allowed}; }

CUresult copy_between(Request& request, CopyEnd to, CopyEnd from, std::size_t bytes, CUstream handle,
                      Timing timing) {
  const auto stream = request.stream(handle);
  if (!stream) return stream.error();
  if (bytes == 0) return CUDA_SUCCESS;
  auto destination = find_region(request, {to.address, bytes}, to.pageable);
  if (!destination) return destination.error();
  auto source = find_region(request, {from.address, bytes}, from.pageable);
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

CUresult fill_elements(Request& request, CUdeviceptr address, std::uint32_t value, std::size_t width,
                       std::size_t count, CUstream handle, Timing timing) {
  const auto stream = request.stream(handle);
  if (!stream) return stream.error();
  if (count == 0) return CUDA_SUCCESS;
  if (address % width != 0 || count > std::numeric_limits<std::size_t>::max() / width) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  const auto region = find_region(request, {address, count * width}, Pageable::refused);
  if (!region) return region.error();
  Fill fill{*region, value, width};
  if (timing == Timing::synchronous && !region->is_on_device())
    return request.perform(**stream, std::move(fill));
  request.enqueue(**stream, std::move(fill));
  return CUDA_SUCCESS;
}

template <class Element>
CUresult fill_sync(Request& request, Context& /*current*/, CUdeviceptr address, Element value,
                   std::size_t count) {
  return fill_elements(request, address, value, sizeof value, count, nullptr, Timing::synchronous);
}

template <class Element>
CUresult fill_async(Request& request, CUdeviceptr address, Element value, std::size_t count,
                    CUstream stream) {
  return fill_elements(request, address, value, sizeof value, count, stream, Timing::asynchronous);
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
  bindings.bind<fill_sync<std::uint8_t>, Entry::cuMemsetD8>();
  bindings.bind<fill_sync<std::uint16_t>, Entry::cuMemsetD16>();
  bindings.bind<fill_sync<std::uint32_t>, Entry::cuMemsetD32>();
  bindings.bind<fill_async<std::uint8_t>, Entry::cuMemsetD8Async>();
  bindings.bind<fill_async<std::uint16_t>, Entry::cuMemsetD16Async>();
  bindings.bind<fill_async<std::uint32_t>, Entry::cuMemsetD32Async>();
}

}  // namespace misfire::fake
