// Many linear copies in one call.
#include "api/bind.h"
#include "api/memory/copying.h"
#include "base/raw_values.h"

namespace misfire::fake {
namespace {

/// Each set of attributes holds from its first copy to the next set's.
bool are_batch_attributes(const CUmemcpyAttributes* attributes, const std::size_t* firsts, std::size_t count,
                          std::size_t copies) {
  if (attributes == nullptr || firsts == nullptr || count == 0 || count > copies || firsts[0] != 0)
    return false;
  for (std::size_t index = 0; index < count; ++index) {
    const auto order = number_in(attributes[index].srcAccessOrder);
    if (order == CU_MEMCPY_SRC_ACCESS_ORDER_INVALID || order > CU_MEMCPY_SRC_ACCESS_ORDER_ANY) return false;
    if (firsts[index] >= copies || (index != 0 && firsts[index] <= firsts[index - 1])) return false;
  }
  return true;
}

CUresult copy_one_of_batch(Request& request, CUdeviceptr to, CUdeviceptr from, std::size_t bytes,
                           CUmemcpySrcAccessOrder order, CUstream handle) {
  // An earlier copy may have waited, so the stream is found anew.
  const auto stream = request.stream(handle);
  if (!stream) return stream.error();
  if (bytes == 0) return CUDA_ERROR_INVALID_VALUE;
  auto destination = find_region(request, {to, Pageable::allowed}, {bytes}, Side::destination);
  if (!destination) return destination.error();
  auto source = find_region(request, {from, Pageable::allowed}, {bytes}, Side::source);
  if (!source) return source.error();
  Copy copy{std::move(*destination), std::move(*source)};
  if (order != CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL) {
    return submit_copy(request, **stream, std::move(copy), Timing::in_stream_order);
  }
  if (copy.from.is_on_device() || !copy.to.is_on_device()) return request.perform(**stream, std::move(copy));
  request.enqueue(**stream, stage(std::move(copy)));
  return CUDA_SUCCESS;
}

/// As with a real driver, the copies before a bad one are made.
CUresult copy_batch_v1(Request& request, const CUdeviceptr* to, const CUdeviceptr* from,
                       const std::size_t* sizes, std::size_t count, const CUmemcpyAttributes* attributes,
                       const std::size_t* firsts, std::size_t attribute_count, std::size_t* failed,
                       CUstream handle) {
  if (failed != nullptr) *failed = SIZE_MAX;
  const auto stream = request.stream(handle);
  if (!stream) return stream.error();
  if ((*stream)->is_legacy)
    return request.fail(CUDA_ERROR_INVALID_VALUE, "a batch cannot use the legacy stream");
  if (to == nullptr || from == nullptr || sizes == nullptr ||
      !are_batch_attributes(attributes, firsts, attribute_count, count)) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  for (std::size_t index = 0, set = 0; index < count; ++index) {
    if (set + 1 < attribute_count && firsts[set + 1] == index) ++set;
    const CUresult code = copy_one_of_batch(request, to[index], from[index], sizes[index],
                                            attributes[set].srcAccessOrder, handle);
    if (code == CUDA_SUCCESS) continue;
    if (failed != nullptr) *failed = index;
    return code;
  }
  return CUDA_SUCCESS;
}

CUresult copy_batch(Request& request, const CUdeviceptr* to, const CUdeviceptr* from,
                    const std::size_t* sizes, std::size_t count, const CUmemcpyAttributes* attributes,
                    const std::size_t* firsts, std::size_t attribute_count, CUstream stream) {
  return copy_batch_v1(request, to, from, sizes, count, attributes, firsts, attribute_count, nullptr, stream);
}

}  // namespace

void bind_batch_calls(Bindings& bindings) {
  bindings.bind<copy_batch_v1, Entry::cuMemcpyBatchAsync_v1>();
  bindings.bind<copy_batch, Entry::cuMemcpyBatchAsync_v2>();
}

}  // namespace misfire::fake
