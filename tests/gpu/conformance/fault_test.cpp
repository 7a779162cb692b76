#include "graph_questions.h"

#include <atomic>
#include <chrono>
#include <future>

namespace misfire::conformance {
namespace {

CONFORMANCE(AfterATrap, EverythingThatNeedsTheDeviceFails) {
  constexpr CUresult kFault = CUDA_ERROR_LAUNCH_FAILED;
  const Gpu gpu{cu};
  CUevent event = gpu.event();
  unsigned* pinned = gpu.allocate_pinned(16);
  gpu.trap();

  CUevent new_event = nullptr;
  CUstream stream = nullptr;
  CUcontext context = nullptr;
  CUdeviceptr address = 1;
  auto* host = untouched<void*>();
  auto function = untouched<CUfunction>();
  unsigned value = 0;
  std::size_t free = 1;
  std::size_t total = 1;
  ANSWERS(cu.cuCtxSynchronize(), kFault);
  ANSWERS(cu.cuStreamQuery(gpu.non_blocking), kFault);
  ANSWERS(cu.cuStreamSynchronize(gpu.non_blocking), kFault);
  ANSWERS(cu.cuEventQuery(event), kFault);
  ANSWERS(cu.cuEventRecord(event, nullptr), kFault);
  ANSWERS(cu.cuEventCreate(&new_event, 0), kFault);
  ANSWERS(cu.cuStreamCreate(&stream, 0), kFault);
  ANSWERS(cu.cuStreamGetCtx(gpu.blocking, &context), kFault);
  ANSWERS(cu.cuStreamGetFlags(gpu.blocking, &value), kFault);
  ANSWERS(cu.cuMemAlloc(&address, 16), kFault);
  ANSWERS(address, 0);
  ANSWERS(cu.cuMemAllocHost(&host, 16), kFault);
  HOLDS(host == nullptr);
  ANSWERS(cu.cuMemGetInfo(&free, &total), kFault);
  ANSWERS(free + total, 0);
  ANSWERS(cu.cuCtxGetLimit(&total, CU_LIMIT_STACK_SIZE), kFault);
  ANSWERS(cu.cuMemcpyDtoH(&value, gpu.buffer, 4), kFault);
  ANSWERS(cu.cuMemcpyDtoH(&value, gpu.buffer, 0), kFault);
  ANSWERS(gpu.launch(gpu.nothing, nullptr), kFault);
  ANSWERS(cu.cuModuleGetFunction(&function, gpu.module, "busy"), kFault);
  HOLDS(function == untouched<CUfunction>());
  ANSWERS(cu.cuMemFree(gpu.buffer), kFault);
  ANSWERS(cu.cuMemFree(0), kFault);
  ANSWERS(cu.cuMemFreeHost(pinned), kFault);
  ANSWERS(cu.cuEventDestroy(event), kFault);
  ANSWERS(cu.cuStreamDestroy(gpu.blocking), kFault);
  ANSWERS(cu.cuModuleUnload(gpu.module), kFault);
}

CONFORMANCE(AfterATrap, QueriesAndTheContextStackStillWork) {
  const Gpu gpu{cu};
  gpu.trap();
  int number = 0;
  unsigned value = 0;
  unsigned long long id = 0;
  std::size_t bytes = 0;
  CUcontext context = nullptr;
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  void* output = &value;
  SUCCEEDS(cu.cuInit(0));
  SUCCEEDS(cu.cuDeviceGetCount(&number));
  SUCCEEDS(cu.cuDeviceGetAttribute(&number, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 0));
  SUCCEEDS(cu.cuDeviceTotalMem(&bytes, 0));
  SUCCEEDS(cu.cuCtxGetDevice(&number));
  SUCCEEDS(cu.cuCtxGetFlags(&value));
  SUCCEEDS(cu.cuCtxGetApiVersion(gpu.context, &value));
  SUCCEEDS(cu.cuCtxGetId(gpu.context, &id));
  SUCCEEDS(cu.cuPointerGetAttribute(output, attribute, gpu.buffer));
  SUCCEEDS(cu.cuPointerGetAttributes(1, &attribute, &output, gpu.buffer));
  SUCCEEDS(cu.cuDevicePrimaryCtxGetState(0, &value, &number));
  SUCCEEDS(cu.cuDevicePrimaryCtxSetFlags(0, 0));
  SUCCEEDS(cu.cuDevicePrimaryCtxReset(0));
  HOLDS(current_context(cu) == gpu.context);
  SUCCEEDS(cu.cuCtxSetCurrent(gpu.context));
  SUCCEEDS(cu.cuCtxPushCurrent(gpu.context));
  SUCCEEDS(cu.cuCtxPopCurrent(&context));
}

CONFORMANCE(AfterATrap, PoolsKernelsAndGraphsCanStillBeEdited) {
  const Gpu gpu{cu};
  const CUmemPoolProps properties{.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                  .location = {CU_MEM_LOCATION_TYPE_DEVICE}};
  const StoreNode store{gpu, gpu.buffer, 1};
  CUDA_KERNEL_NODE_PARAMS parameters{};
  CUmemoryPool pool = nullptr;
  CUlibrary library = nullptr;
  CUkernel kernel = nullptr;
  CUgraph graph = new_graph(cu);
  CUgraphNode node = nullptr;
  std::size_t bytes = 0;
  int number = 0;
  SUCCEEDS(cu.cuLibraryLoadData(&library, kKernels, nullptr, nullptr, 0, nullptr, nullptr, 0));
  SUCCEEDS(cu.cuLibraryGetKernel(&kernel, library, "nothing"));
  SUCCEEDS(cu.cuKernelGetAttribute(&number, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel, 0));
  SUCCEEDS(cu.cuGraphAddKernelNode(&node, graph, nullptr, 0, &store.parameters));
  CUgraphExec executable = instantiate(cu, graph);
  gpu.trap();
  SUCCEEDS(cu.cuMemPoolCreate(&pool, &properties));
  SUCCEEDS(cu.cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &bytes));
  SUCCEEDS(cu.cuMemPoolDestroy(pool));
  SUCCEEDS(cu.cuKernelGetAttribute(&number, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel, 0));
  SUCCEEDS(cu.cuKernelSetCacheConfig(kernel, CU_FUNC_CACHE_PREFER_L1, 0));
  SUCCEEDS(cu.cuGraphKernelNodeGetParams(node, &parameters));
  SUCCEEDS(cu.cuGraphExecDestroy(executable));
  ANSWERS(cu.cuGraphInstantiate(&executable, graph, 0), CUDA_ERROR_LAUNCH_FAILED);
}

CONFORMANCE(AfterATrap, AContextCanBeDestroyedButNotReplaced) {
  const Gpu gpu{cu};
  gpu.trap();
  CUcontext context = nullptr;
  CUdeviceptr address = 0;
  SUCCEEDS(cu.cuCtxDestroy(gpu.context));
  ANSWERS(cu.cuCtxCreate(&context, nullptr, 0, 0), CUDA_ERROR_LAUNCH_FAILED);
  ANSWERS(cu.cuMemAlloc(&address, 16), CUDA_ERROR_INVALID_CONTEXT);
}

CONFORMANCE(AfterATrap, CallbacksRunWithTheErrorAndHostFunctionsDoNot) {
  const Gpu gpu{cu};
  std::atomic<bool> function_ran = false;
  std::promise<CUresult> status;
  std::future<CUresult> seen = status.get_future();
  const CUhostFn function = [](void* data) { *static_cast<std::atomic<bool>*>(data) = true; };
  const CUstreamCallback callback = [](CUstream, CUresult code, void* data) {
    static_cast<std::promise<CUresult>*>(data)->set_value(code);
  };
  gpu.occupy(gpu.blocking);
  SUCCEEDS(gpu.launch(gpu.stop, gpu.blocking));
  SUCCEEDS(cu.cuLaunchHostFunc(gpu.blocking, function, &function_ran));
  SUCCEEDS(cu.cuStreamAddCallback(gpu.blocking, callback, &status, 0));
  ANSWERS(cu.cuStreamSynchronize(gpu.blocking), CUDA_ERROR_LAUNCH_FAILED);
  ASSERT_TRUE(seen.wait_for(std::chrono::seconds{30}) == std::future_status::ready);
  ANSWERS(seen.get(), CUDA_ERROR_LAUNCH_FAILED);
  HOLDS(!function_ran);
  ANSWERS(cu.cuLaunchHostFunc(gpu.blocking, function, &function_ran), CUDA_ERROR_LAUNCH_FAILED);
}

CONFORMANCE(BadAccess, FaultsEveryContextOfTheProcess) {
  const Gpu sibling{cu};
  const Gpu gpu{cu, ContextKind::primary};
  CUcontext context = nullptr;
  CUdeviceptr address = 0;
  gpu.occupy(nullptr);
  SUCCEEDS(gpu.store(16, 1));
  ANSWERS(cu.cuStreamSynchronize(nullptr), CUDA_ERROR_ILLEGAL_ADDRESS);
  SUCCEEDS(cu.cuCtxSetCurrent(sibling.context));
  ANSWERS(cu.cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
  ANSWERS(cu.cuMemAlloc(&address, 16), CUDA_ERROR_ILLEGAL_ADDRESS);
  ANSWERS(sibling.store(sibling.buffer, 3), CUDA_ERROR_ILLEGAL_ADDRESS);
  ANSWERS(cu.cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
  SUCCEEDS(cu.cuDevicePrimaryCtxRelease(0));
  ANSWERS(cu.cuDevicePrimaryCtxRetain(&context, 0), CUDA_ERROR_ILLEGAL_ADDRESS);
}

CONFORMANCE(BadAccess, HasItsOwnCodeWhenMisaligned) {
  const Gpu gpu{cu};
  gpu.occupy(nullptr);
  SUCCEEDS(gpu.store(gpu.buffer + 2, 1));
  ANSWERS(cu.cuCtxSynchronize(), CUDA_ERROR_MISALIGNED_ADDRESS);
}

}  // namespace
}  // namespace misfire::conformance
