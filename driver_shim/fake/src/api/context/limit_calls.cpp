// A context's limits and its cache preference. The ranges and units are those that a real driver keeps to.
#include "api/bind.h"
#include "code/resources.h"

#include <algorithm>

namespace misfire::fake {
namespace {

constexpr std::size_t kMostStackBytes = std::size_t{512} << 10;
constexpr std::size_t kMostFetchBytes = 128;
constexpr std::size_t kCacheSliceBytes = device_limit(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE) / 16;
constexpr std::size_t kMostPersistingBytes = device_limit(CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE);

constexpr std::size_t units_for(std::size_t bytes, std::size_t unit) { return (bytes + unit - 1) / unit; }

/// Clamps the value, then rounds it up to a unit.
constexpr std::size_t granted(std::size_t value, std::size_t least, std::size_t most, std::size_t unit) {
  return std::min(most, units_for(std::clamp(value, least, most), unit) * unit);
}

CUresult refuse_limit(CUlimit limit) {
  return limit < CU_LIMIT_MAX ? CUDA_ERROR_UNSUPPORTED_LIMIT : CUDA_ERROR_INVALID_VALUE;
}

CUresult get_context_limit(Request& /*request*/, Context& current, std::size_t* output, CUlimit limit) {
  const Limits& limits = current.limits;
  switch (limit) {
    case CU_LIMIT_STACK_SIZE: return answer(output, limits.stack_bytes);
    case CU_LIMIT_PRINTF_FIFO_SIZE: return answer(output, limits.printf_bytes);
    case CU_LIMIT_MALLOC_HEAP_SIZE: return answer(output, limits.heap_bytes);
    case CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT: return answer(output, limits.pending_launches);
    case CU_LIMIT_MAX_L2_FETCH_GRANULARITY: return answer(output, limits.fetch_bytes);
    case CU_LIMIT_PERSISTING_L2_CACHE_SIZE:
      return answer(output, limits.persisting_slices * kCacheSliceBytes);
    case CU_LIMIT_SHMEM_SIZE:
      return answer(output, device_limit(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN));
    case CU_LIMIT_CIG_ENABLED: return answer(output, 0U);
    default: return refuse_limit(limit);
  }
}

/// Every thread's stack is allocated again, which kernels in flight would not survive.
CUresult set_stack_limit(Request& request, Context& context, std::size_t bytes) {
  if (bytes == context.limits.stack_bytes) return CUDA_SUCCESS;
  const std::shared_ptr<Context> kept = context.shared_from_this();
  const CUresult waited = request.system.scheduler.wait(request.lock, context.handle);
  return waited == CUDA_SUCCESS ? answer(&context.limits.stack_bytes, bytes) : waited;
}

CUresult set_context_limit(Request& request, Context& current, CUlimit limit, std::size_t value) {
  Limits& limits = current.limits;
  switch (limit) {
    case CU_LIMIT_STACK_SIZE:
      if (value > kMostStackBytes) return CUDA_ERROR_INVALID_VALUE;
      return set_stack_limit(request, current, granted(value, 0, kMostStackBytes, 16));
    case CU_LIMIT_PRINTF_FIFO_SIZE:
      return answer(&limits.printf_bytes, granted(value, 512 << 10, std::size_t{2} << 30, 256));
    case CU_LIMIT_MALLOC_HEAP_SIZE:
      if (limits.is_heap_fixed)
        return request.fail(CUDA_ERROR_INVALID_VALUE, "a kernel has already used the heap");
      return answer(&limits.heap_bytes, granted(value, 4 << 20, 17'681'179'680, 64 << 10));
    case CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT:
      return answer(&limits.pending_launches, granted(value, 32, 599'186, 1));
    case CU_LIMIT_MAX_L2_FETCH_GRANULARITY:
      return value > kMostFetchBytes ? CUDA_ERROR_INVALID_VALUE : answer(&limits.fetch_bytes, value);
    case CU_LIMIT_PERSISTING_L2_CACHE_SIZE:
      if (value > kMostPersistingBytes) return CUDA_ERROR_INVALID_VALUE;
      return answer(&limits.persisting_slices, units_for(value, kCacheSliceBytes));
    case CU_LIMIT_SHMEM_SIZE:
    case CU_LIMIT_CIG_ENABLED: return CUDA_ERROR_NOT_PERMITTED;
    default: return refuse_limit(limit);
  }
}

CUresult get_context_cache(Request& /*request*/, Context& current, CUfunc_cache* output) {
  return answer(output, current.limits.cache);
}

CUresult set_context_cache(Request& /*request*/, Context& current, CUfunc_cache preference) {
  return is_known(preference) ? answer(&current.limits.cache, preference) : CUDA_ERROR_INVALID_VALUE;
}

}  // namespace

void bind_limit_calls(Bindings& bindings) {
  bindings.bind<get_context_limit, Entry::cuCtxGetLimit>();
  bindings.bind<set_context_limit, Entry::cuCtxSetLimit>();
  bindings.bind<get_context_cache, Entry::cuCtxGetCacheConfig>();
  bindings.bind<set_context_cache, Entry::cuCtxSetCacheConfig>();
}

}  // namespace misfire::fake
