// The last error, the lazy start, devices, resets, forks and exits.
#include "asking.h"

#include <cstdlib>
#include <cstring>
#include <thread>

// Not every toolkit has their header.
extern "C" cudaError_t cudaProfilerStart();
extern "C" cudaError_t cudaProfilerStop();

__device__ unsigned resettable = 7;

CASE(last_error) {
  void* p;
  int n;
  ASK(cudaGetLastError());
  ASK(cudaMalloc(&p, size_t{1} << 44));
  ASK(cudaPeekAtLastError());
  ASK(cudaGetDeviceCount(&n));
  ASK(cudaDeviceSynchronize());
  ASK(cudaPeekAtLastError());
  ASK(cudaSetDevice(99));
  ASK(cudaGetLastError());
  ASK(cudaGetLastError());
}

CASE(last_error_not_ready) {
  Gpu g;
  g.busy(g.blocking);
  ASK(cudaStreamQuery(g.blocking));
  ASK(cudaPeekAtLastError());
}

CASE(last_error_threads) {
  Gpu g;
  cudaSetDevice(99);
  std::thread([] {
    ASK(cudaPeekAtLastError());
    cudaMalloc((void**)nullptr, 4);
    ASK(cudaPeekAtLastError());
  }).join();
  ASK(cudaGetLastError());
}

CASE(error_text) {
  TEXT(cudaGetErrorString(cudaSuccess));
  TEXT(cudaGetErrorString(cudaErrorMemoryAllocation));
  TEXT(cudaGetErrorName(cudaErrorInvalidResourceHandle));
  TEXT(cudaGetErrorName((cudaError_t)12345));
  TEXT(cudaGetErrorString(cudaErrorInvalidConfiguration));
  ASK(primary_active());
}

CASE(lazy_start) {
  int n;
  cudaDeviceProp prop;
  ASK(primary_active());
  cudaGetLastError();
  ASK(primary_active());
  MUST(cudaRuntimeGetVersion(&n));
  ASK(primary_active());
  MUST(cudaGetDeviceCount(&n));
  MUST(cudaGetDevice(&n));
  MUST(cudaGetDeviceProperties(&prop, 0));
  ASK(primary_active());
  MUST(cudaSetDevice(0));
  ASK(primary_active());
  ASK(current_context() != nullptr);
  std::thread([] {
    int d;
    MUST(cudaGetDevice(&d));
    ASK(current_context() != nullptr);
    MUST(cudaFree(nullptr));
    ASK(current_context() != nullptr);
  }).join();
}

CASE(driver_context) {
  const CUcontext own = own_context();
  void* p;
  CUcontext owner;
  MUST(cudaMalloc(&p, 64));
  MUST(cuPointerGetAttribute(&owner, CU_POINTER_ATTRIBUTE_CONTEXT, (CUdeviceptr)p));
  ASK(owner == own);
  ASK(primary_active());
  ASK(LAUNCH(nothing<<<1, 1>>>()));
  MUST(cudaSetDevice(0));
  ASK(current_context() == own);
  CUcontext popped;
  MUST(cuCtxPopCurrent(&popped));
  ASK(current_context() == nullptr);
  ASK(cudaMalloc(&p, 64));
  ASK(current_context() == popped);
}

CASE(device_reset) {
  Gpu g;
  unsigned v = 9;
  const CUcontext before = current_context();
  MUST(cudaMemcpyToSymbol(resettable, &v, 4));
  cudaSetDevice(99);
  ASK(cudaDeviceReset());
  ASK(cudaPeekAtLastError());
  ASK(primary_active());
  ASK(current_context() == before);
  ASK(cudaFree(g.buf));
  ASK(primary_active());
  MUST(cudaMemcpyFromSymbol(&v, resettable, 4));
  ASK(v);
  ASK(LAUNCH(nothing<<<1, 1>>>()));
}

CASE(devices) {
  int n;
  cudaDeviceProp prop;
  unsigned flags;
  ASK(cudaGetDeviceCount(nullptr));
  ASK(cudaSetDevice(-1));
  ASK(cudaGetDeviceProperties(&prop, 99));
  ASK(cudaDeviceGetAttribute(&n, (cudaDeviceAttr)9999, 0));
  ASK(cudaDeviceEnablePeerAccess(0, 0));
  MUST(cudaGetDeviceFlags(&flags));
  ASK(flags);
  ASK(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
  MUST(cudaGetDeviceFlags(&flags));
  ASK(flags);
  ASK(cudaDeviceSetLimit((cudaLimit)99, 1));
}

CASE(at_exit) {
  static void* p;
  std::atexit(
      [] { say("cudaDeviceSynchronize() in a handler older than the first call", cudaDeviceSynchronize()); });
  MUST(cudaMalloc(&p, 64));
  std::atexit(
      [] { say("cudaDeviceSynchronize() in a handler newer than the first call", cudaDeviceSynchronize()); });
  static_destructor = [] {
    say("cudaFree(p) in a static destructor", cudaFree(p));
    ASK(cudaGetLastError());
  };
  std::exit(0);
}

CASE(after_fork) {
  Gpu g;
  in_child([&] {
    void* p;
    int n;
    ASK(cudaGetDeviceCount(&n));
    ASK(cudaMalloc(&p, 4));
    ASK(LAUNCH(nothing<<<1, 1>>>()));
    ASK(cudaGetLastError());
  });
  ASK(cudaDeviceSynchronize());
}

CASE(after_trap) {
  Gpu g;
  void* p;
  int n;
  cudaDeviceProp prop;
  g.busy(nullptr);
  stop<<<1, 1>>>();
  ASK(cudaDeviceSynchronize());
  ASK(cudaGetLastError());
  ASK(cudaGetLastError());
  ASK(cudaMalloc(&p, 4));
  ASK(cudaFree(g.buf));
  ASK(cudaGetDevice(&n));
  ASK(cudaSetDevice(0));
  ASK(cudaGetDeviceProperties(&prop, 0));
  ASK(LAUNCH(nothing<<<1, 1>>>()));
  std::thread([] { say("cudaPeekAtLastError() on a new thread", cudaPeekAtLastError()); }).join();
  ASK(cudaDeviceReset());
  ASK(cudaMalloc(&p, 4));
}

CASE(unmodelled_hidden_devices) {
  int n = 5, version = 5;
  void* p = &p;
  cudaDeviceProp prop;
  setenv("CUDA_VISIBLE_DEVICES", "", 1);
  ASK(cudaGetDeviceCount(&n));
  ASK(n);
  ASK(cudaGetLastError());
  ASK(cudaGetLastError());
  ASK(cudaPeekAtLastError());
  ASK(cudaMalloc(&p, 4));
  ASK(p == nullptr);
  ASK(cudaGetDevice(&n));
  ASK(cudaSetDevice(0));
  ASK(cudaGetDeviceProperties(&prop, 0));
  ASK(cudaFree(nullptr));
  ASK(cudaRuntimeGetVersion(&version));
  ASK(cudaDriverGetVersion(&version));
  ASK(version >= 13000);
  ASK(cudaDeviceReset());
  ASK(LAUNCH(nothing<<<1, 1>>>()));
  TEXT(cudaGetErrorString(cudaErrorNoDevice));
}

/// Whether the call, made first in a process, creates the primary context.
#define STARTS(...)                                         \
  in_child([&] {                                            \
    (void)(__VA_ARGS__);                                    \
    say("a context after " #__VA_ARGS__, primary_active()); \
  })

CASE(first_calls) {
  int n;
  unsigned flags;
  size_t size;
  char text[32];
  cudaMemPool_t pool;
  cudaPointerAttributes pointer;
  cudaGraph_t graph;
  void* p;
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  cudaStreamCaptureStatus status;
  cudaFuncCache cache;
  cudaKernel_t kernel;
  STARTS(cudaDriverGetVersion(&n));
  STARTS(cudaDeviceGetAttribute(&n, cudaDevAttrWarpSize, 0));
  STARTS(cudaGetDeviceFlags(&flags));
  STARTS(cudaSetDeviceFlags(0));
  STARTS(cudaInitDevice(0, 0, 0));
  STARTS(cudaDeviceGetPCIBusId(text, 32, 0));
  STARTS(cudaDeviceCanAccessPeer(&n, 0, 0));
  STARTS(cudaDeviceGetDefaultMemPool(&pool, 0));
  STARTS(cudaPointerGetAttributes(&pointer, &n));
  STARTS(cudaDeviceSynchronize());
  STARTS(cudaDeviceReset());
  STARTS(cudaGraphCreate(&graph, 0));
  STARTS(cudaMemGetInfo(&size, &size));
  STARTS(cudaThreadExchangeStreamCaptureMode(&mode));
  STARTS(cudaStreamIsCapturing(nullptr, &status));
  STARTS(cudaDeviceGetCacheConfig(&cache));
  STARTS(cudaDeviceGetStreamPriorityRange(&n, &n));
  STARTS(cudaMalloc(&p, 0));
  STARTS(cudaFreeHost(nullptr));
  STARTS(cudaGetKernel(&kernel, nothing));
  STARTS(cudaGetDriverEntryPointByVersion("cuInit", &p, 12000, 0, nullptr));
}

CASE(versions) {
  int version = 0;
  ASK(cudaRuntimeGetVersion(nullptr));
  ASK(cudaDriverGetVersion(nullptr));
  MUST(cudaRuntimeGetVersion(&version));
  ASK(version / 1000);
  ASK(cudaGetDevice(nullptr));
  ASK(cudaGetDeviceProperties(nullptr, 0));
  ASK(cudaGetDeviceFlags(nullptr));
  ASK(cudaProfilerStart());
  ASK(cudaProfilerStop());
}

CASE(entry_points) {
  void* function = &function;
  cudaDriverEntryPointQueryResult status;
  ASK(cudaGetDriverEntryPointByVersion("cuMemAlloc", &function, 12000, cudaEnableDefault, &status));
  ASK(status);
  ASK(function == (void*)cuMemAlloc);
  ASK(cudaGetDriverEntryPointByVersion("cuNothing", &function, 12000, cudaEnableDefault, &status));
  ASK(status);
  ASK(function == nullptr);
  ASK(cudaGetDriverEntryPointByVersion("cuMemAllocAsync", &function, 10000, cudaEnableDefault, &status));
  ASK(status);
  ASK(cudaGetDriverEntryPointByVersion("cuMemAlloc", &function, 99000, cudaEnableDefault, &status));
  ASK(cudaGetDriverEntryPointByVersion("cuMemAlloc", &function, 12000, 8, &status));
  MUST(cudaGetDriverEntryPointByVersion("cuStreamQuery", &function, 12000, cudaEnablePerThreadDefaultStream,
                                        nullptr));
  ASK(function == (void*)cuStreamQuery);
  MUST(cudaGetDriverEntryPoint("cuStreamQuery", &function, cudaEnableDefault, nullptr));
  ASK(function == (void*)cuStreamQuery);
}

CASE(device_properties) {
  cudaDeviceProp p;
  int n;
  size_t total;
  char name[256], bus[32];
  CUuuid uuid;
  std::memset(&p, 0xff, sizeof p);
  MUST(cudaGetDeviceProperties(&p, 0));
  MUST(cuDeviceGetName(name, sizeof name, 0));
  MUST(cuDeviceTotalMem(&total, 0));
  MUST(cuDeviceGetUuid(&uuid, 0));
  ASK(std::strcmp(p.name, name));
  ASK(p.totalGlobalMem == total);
  ASK(std::memcmp(&p.uuid, &uuid, sizeof uuid));
  ASK(p.luidDeviceNodeMask);
  ASK(p.major);
  ASK(p.minor);
  ASK(p.warpSize);
  ASK(p.sharedMemPerBlock);
  ASK(p.sharedMemPerBlockOptin);
  ASK(p.regsPerBlock);
  ASK(p.memPitch);
  ASK(p.maxThreadsDim[2]);
  ASK(p.maxGridSize[1]);
  ASK(p.totalConstMem);
  ASK(p.textureAlignment);
  ASK(p.texturePitchAlignment);
  ASK(p.maxTexture2D[1]);
  ASK(p.maxTexture2DLinear[2]);
  ASK(p.maxTexture3DAlt[2]);
  ASK(p.maxTexture2DLayered[2]);
  ASK(p.maxSurfaceCubemapLayered[1]);
  ASK(p.maxThreadsPerMultiProcessor);
  ASK(p.sharedMemPerMultiprocessor);
  ASK(p.maxBlocksPerMultiProcessor);
  ASK(p.reservedSharedMemPerBlock);
  ASK(p.unifiedAddressing);
  ASK(p.managedMemory);
  ASK(p.memoryPoolsSupported);
  ASK(p.hostRegisterSupported);
  MUST(cudaDeviceGetAttribute(&n, cudaDevAttrMultiProcessorCount, 0));
  ASK(p.multiProcessorCount == n);
  ASK(cudaDeviceGetAttribute(nullptr, cudaDevAttrWarpSize, 0));
  ASK(cudaDeviceGetAttribute(&n, cudaDevAttrWarpSize, 99));
  MUST(cudaDeviceGetPCIBusId(bus, sizeof bus, 0));
  ASK(cudaDeviceGetByPCIBusId(&n, bus));
  ASK(n);
  ASK(cudaDeviceGetPCIBusId(bus, sizeof bus, 99));
  ASK(cudaDeviceGetByPCIBusId(&n, "nonsense"));
}

CASE(device_choice) {
  cudaDeviceProp wanted = {};
  int n = -1, list[] = {0, 99, 0, 0};
  unsigned flags;
  ASK(cudaChooseDevice(&n, &wanted));
  ASK(n);
  wanted.major = 99;
  ASK(cudaChooseDevice(&n, &wanted));
  ASK(cudaChooseDevice(nullptr, &wanted));
  ASK(cudaChooseDevice(&n, nullptr));
  ASK(cudaSetValidDevices(list, 1));
  ASK(cudaSetValidDevices(list + 1, 1));
  ASK(cudaSetValidDevices(nullptr, 0));
  ASK(cudaSetValidDevices(nullptr, 1));
  ASK(cudaSetValidDevices(list, -1));
  ASK(cudaInitDevice(99, 0, 0));
  ASK(cudaInitDevice(0, 0, 2));
  ASK(cudaInitDevice(0, cudaDeviceScheduleYield, 0));
  ASK(current_context() != nullptr);
  MUST(cudaGetDeviceFlags(&flags));
  ASK(flags);
  ASK(cudaInitDevice(0, cudaDeviceScheduleYield, cudaInitDeviceFlagsAreValid));
  MUST(cudaGetDeviceFlags(&flags));
  ASK(flags);
  ASK(cudaSetDeviceFlags(3));
  ASK(cudaSetDeviceFlags(0x1000));
  ASK(cudaSetDeviceFlags(cudaDeviceMapHost | cudaDeviceLmemResizeToMax));
  MUST(cudaGetDeviceFlags(&flags));
  ASK(flags);
  MUST(cudaDeviceReset());
  MUST(cudaGetDeviceFlags(&flags));
  ASK(flags);
  ASK(cudaGetDevice(&n));
  ASK(primary_active());
}

CASE(device_settings) {
  Gpu g;
  size_t size;
  int least, greatest, n = -1;
  cudaFuncCache cache;
  ASK(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 4 << 20));
  ASK(cudaDeviceGetLimit(&size, cudaLimitPrintfFifoSize));
  ASK(size);
  ASK(cudaDeviceGetLimit(nullptr, cudaLimitStackSize));
  ASK(cudaDeviceGetLimit(&size, (cudaLimit)99));
  ASK(cudaDeviceSetCacheConfig(cudaFuncCachePreferL1));
  ASK(cudaDeviceGetCacheConfig(&cache));
  ASK(cache);
  ASK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  ASK(least);
  ASK(greatest);
  ASK(cudaDeviceGetStreamPriorityRange(nullptr, nullptr));
  ASK(cudaCtxResetPersistingL2Cache());
  ASK(cudaDeviceCanAccessPeer(&n, 0, 0));
  ASK(n);
  ASK(cudaDeviceCanAccessPeer(&n, 0, 99));
  ASK(cudaDeviceEnablePeerAccess(99, 0));
  ASK(cudaDeviceEnablePeerAccess(0, 1));
  ASK(cudaDeviceDisablePeerAccess(0));
  ASK(cudaDeviceDisablePeerAccess(99));
  ASK(cudaDeviceGetP2PAttribute(&n, cudaDevP2PAttrAccessSupported, 0, 0));
}

CASE(resets_from_outside) {
  Gpu g;
  void* p;
  int n;
  MUST(cuDevicePrimaryCtxReset(0));
  ASK(cudaGetDevice(&n));
  ASK(cudaMalloc(&p, 4));
  ASK(primary_active());
  ASK(LAUNCH(nothing<<<1, 1>>>()));
  std::thread([] { MUST(cudaDeviceReset()); }).join();
  ASK(primary_active());
  ASK(cudaMalloc(&p, 4));
  ASK(primary_active());
  const CUcontext own = own_context();
  unsigned flags;
  ASK(cudaSetDeviceFlags(cudaDeviceScheduleYield));
  MUST(cudaGetDeviceFlags(&flags));
  ASK(flags);
  ASK(current_context() == own);
  ASK(cudaDeviceReset());
  ASK(current_context() == own);
  ASK(primary_active());
  ASK(cudaMalloc(&p, 4));
}
