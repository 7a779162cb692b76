// Kernels, streams and events. A query after a call answers 0 if the call waited, and 600 if not.
#include "asking.h"

#include <thread>

namespace {

void not_a_kernel() {}

constexpr char kPtx[] =
    ".version 8.0\n.target sm_75\n.address_size 64\n.visible .global .u32 seven = 7;\n"
    ".visible .entry put(.param .u64 to) { .reg .u64 a; ld.param.u64 a, [to]; st.u32 [a], 12; ret; }\n";

}  // namespace

CASE(launch_configuration) {
  Gpu g;
  ASK(LAUNCH(nothing<<<0, 1>>>()));
  ASK(LAUNCH(nothing<<<1, 1025>>>()));
  ASK(LAUNCH(nothing<<<dim3(1, 65536), 1>>>()));
  ASK(LAUNCH(nothing<<<1, 1, 49153>>>()));
  ASK(LAUNCH(bounded<<<1, 129>>>()));
  ASK(cudaLaunchKernel((const void*)nothing, 1, 0, nullptr, 0, nullptr));
  ASK(cudaLaunchKernel((const void*)nullptr, 1, 1, nullptr, 0, nullptr));
  ASK(cudaLaunchKernel((const void*)store, 1, 1, nullptr, 0, nullptr));
  ASK(cudaDeviceSynchronize());
  nothing<<<0, 1>>>();
  nothing<<<1, 1>>>();
  ASK(cudaGetLastError() != cudaSuccess);
}

CASE(streams_and_events) {
  Gpu g;
  cudaStream_t s;
  cudaEvent_t a, b;
  float ms;
  int priority;
  ASK(cudaStreamCreateWithFlags(&s, 2));
  ASK(cudaStreamDestroy(nullptr));
  ASK(cudaStreamDestroy(cudaStreamPerThread));
  MUST(cudaStreamCreateWithPriority(&s, 0, -100));
  MUST(cudaStreamGetPriority(s, &priority));
  ASK(priority);
  ASK(cudaEventCreateWithFlags(&a, cudaEventInterprocess));
  ASK(cudaEventRecord(nullptr));
  ASK(cudaEventDestroy(nullptr));
  MUST(cudaEventCreate(&a));
  MUST(cudaEventCreate(&b));
  ASK(cudaEventElapsedTime(&ms, a, b));
  ASK(cudaStreamWaitEvent(s, a, 8));
  cudaGetLastError();
  MUST(cudaEventRecord(a, s));
  g.busy(s);
  MUST(cudaEventRecord(b, s));
  ASK(cudaEventElapsedTime(&ms, a, b));
  ASK(cudaPeekAtLastError());
}

CASE(default_streams) {
  Gpu g;
  unsigned flags;
  g.busy(cudaStreamPerThread);
  ASK(cudaStreamQuery(g.blocking));
  ASK(cudaStreamQuery(cudaStreamPerThread));
  std::thread([] {
    say("cudaStreamQuery(cudaStreamPerThread) on a new thread", cudaStreamQuery(cudaStreamPerThread));
  }).join();
  MUST(cudaStreamGetFlags(cudaStreamPerThread, &flags));
  ASK(flags);
}

CASE(kernel_handles) {
  Gpu g;
  cudaKernel_t k;
  cudaFunction_t f;
  cudaLaunchConfig_t config = {};
  config.gridDim = config.blockDim = dim3(1);
  MUST(cudaGetKernel(&k, nothing));
  ASK(cudaLaunchKernel((const void*)k, 1, 1, nullptr, 0, nullptr));
  MUST(cudaGetFuncBySymbol(&f, (const void*)nothing));
  ASK(cuLaunchKernel(f, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
  cudaLaunchAttribute overlap = {};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  config.attrs = &overlap;
  config.numAttrs = 1;
  ASK(cudaLaunchKernelEx(&config, store, g.buf, 6u));
  ASK(g.read(g.buf));
}

CASE(stream_callback) {
  Gpu g;
  static cudaStream_t given;
  static cudaError_t inside;
  given = g.blocking;
  MUST(cudaStreamAddCallback(
      nullptr,
      [](cudaStream_t s, cudaError_t, void*) {
        void* p;
        given = s;
        inside = cudaMalloc(&p, 4);
      },
      nullptr, 0));
  MUST(cudaDeviceSynchronize());
  ASK(given == nullptr);
  ASK(inside);
  ASK(cudaPeekAtLastError());
}

CASE(function_attributes) {
  Gpu g;
  cudaFuncAttributes a;
  MUST(cudaFuncGetAttributes(&a, tiled));
  ASK(a.sharedSizeBytes);
  ASK(a.maxDynamicSharedSizeBytes);
  ASK(a.ptxVersion);
  ASK(a.binaryVersion);
  ASK(cudaFuncGetAttributes(&a, (const void*)nullptr));
  ASK(cudaFuncGetAttributes(&a, (const void*)not_a_kernel));
  ASK(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20));
  MUST(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 100000));
  ASK(LAUNCH(nothing<<<1, 1, 100000>>>()));
}

CASE(occupancy) {
  Gpu g;
  int blocks = -1, grid, block;
  MUST(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, nothing, 256, 0));
  ASK(blocks);
  ASK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, nothing, 0, 0));
  ASK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, nothing, 2048, 0));
  ASK(blocks);
  MUST(cudaOccupancyMaxPotentialBlockSize(&grid, &block, bounded));
  ASK(block);
}

CASE(launch_forms) {
  Gpu g;
  unsigned value = 4;
  void* arguments[] = {&g.buf, &value};
  cudaLaunchConfig_t config = {};
  cudaLaunchAttribute priority = {};
  ASK(cudaLaunchCooperativeKernel(store, 2, 1, arguments, 0, g.blocking));
  ASK(g.read(g.buf));
  ASK(cudaLaunchCooperativeKernel(nothing, 1 << 20, 1024, nullptr));
  ASK(cudaLaunchCooperativeKernel(nothing, 0, 1, nullptr));
  ASK(cudaLaunchKernelEx(&config, nothing));
  config.gridDim = config.blockDim = dim3(1);
  config.stream = g.blocking;
  ASK(cudaLaunchKernelExC(&config, nullptr, nullptr));
  priority.id = cudaLaunchAttributePriority;
  priority.val.priority = -1;
  config.attrs = &priority;
  config.numAttrs = 1;
  ASK(cudaLaunchKernelEx(&config, store, g.buf, 5U));
  ASK(g.read(g.buf));
  ASK(cudaLaunchKernel((const void*)not_a_kernel, 1, 1, nullptr));
  ASK(cudaLaunchKernel(nothing, 1, 1, nullptr, size_t{1} << 32));
  ASK(LAUNCH(store<<<1, 1>>>(g.buf, (store<<<1, 1, 0, g.blocking>>>(g.buf + 1, 8), 9))));
  ASK(g.read(g.buf));
  ASK(g.read(g.buf + 1));
  ASK(LAUNCH(reinterpret_cast<void (*)()>((void*)nothing)()));
}

CASE(function_queries) {
  Gpu g;
  const char* name;
  size_t offset, size;
  cudaFuncAttributes a;
  int blocks;
  cudaKernel_t kernel;
  cudaFunction_t function;
  ASK(cudaFuncGetName(&name, store));
  TEXT(name);
  ASK(cudaFuncGetName(&name, (const void*)nullptr));
  ASK(cudaFuncGetParamInfo((const void*)store, 1, &offset, &size));
  ASK(offset);
  ASK(size);
  ASK(cudaFuncGetParamInfo((const void*)store, 2, &offset, &size));
  ASK(cudaFuncGetAttributes(nullptr, store));
  MUST(cudaFuncGetAttributes(&a, bounded));
  ASK(a.maxThreadsPerBlock);
  ASK(a.localSizeBytes);
  ASK(a.preferredShmemCarveout);
  ASK(a.requiredClusterWidth);
  ASK(cudaFuncSetAttribute(bounded, cudaFuncAttributePreferredSharedMemoryCarveout, 50));
  MUST(cudaFuncGetAttributes(&a, bounded));
  ASK(a.preferredShmemCarveout);
  ASK(cudaFuncSetAttribute(bounded, (cudaFuncAttribute)0, 1));
  ASK(cudaFuncSetCacheConfig(bounded, cudaFuncCachePreferShared));
  ASK(cudaFuncSetCacheConfig((const void*)nullptr, cudaFuncCachePreferShared));
  ASK(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&blocks, tiled, 1024, 0,
                                                             cudaOccupancyDisableCachingOverride));
  ASK(blocks);
  ASK(cudaOccupancyAvailableDynamicSMemPerBlock(&size, nothing, 8, 128));
  ASK(size);
  ASK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(nullptr, nothing, 32, 0));
  ASK(cudaGetKernel(&kernel, (const void*)not_a_kernel));
  ASK(cudaGetKernel(nullptr, nothing));
  ASK(cudaGetFuncBySymbol(&function, (const void*)not_a_kernel));
  MUST(cudaGetKernel(&kernel, tiled));
  ASK(cudaFuncGetAttributes(&a, (const void*)kernel));
  ASK(a.sharedSizeBytes);
  ASK(cudaKernelSetAttributeForDevice(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000, 0));
  ASK(LAUNCH(tiled<<<1, 256, 60000>>>(nullptr)));
  MUST(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000));
  MUST(cudaDeviceReset());
  ASK(LAUNCH(nothing<<<1, 1, 60000>>>()));
}

CASE(libraries) {
  Gpu g;
  cudaLibrary_t library;
  cudaKernel_t kernel, listed;
  void* seven;
  size_t size;
  unsigned count;
  void* arguments[] = {&g.buf};
  ASK(cudaLibraryLoadData(&library, kPtx, nullptr, nullptr, 0, nullptr, nullptr, 0));
  ASK(cudaLibraryGetKernel(&kernel, library, "absent"));
  ASK(cudaLibraryGetKernel(&kernel, library, "put"));
  ASK(cudaLaunchKernel((const void*)kernel, 1, 1, arguments));
  ASK(g.read(g.buf));
  ASK(cudaLibraryGetGlobal(&seven, &size, library, "seven"));
  ASK(g.read(seven));
  ASK(size);
  ASK(cudaLibraryGetManaged(&seven, &size, library, "absent"));
  ASK(cudaLibraryGetKernelCount(&count, library));
  ASK(count);
  ASK(cudaLibraryEnumerateKernels(&listed, 1, library));
  ASK(listed == kernel);
  ASK(cudaLibraryUnload(library));
  ASK(cudaLibraryLoadFromFile(&library, "/no/such/file", nullptr, nullptr, 0, nullptr, nullptr, 0));
}

CASE(stream_queries) {
  Gpu g;
  unsigned flags;
  int n = -1;
  unsigned long long a, b;
  cudaStreamAttrValue value = {};
  static int calls = 0;
  ASK(cudaStreamCreate(nullptr));
  ASK(cudaStreamGetFlags(g.nonblocking, &flags));
  ASK(flags);
  ASK(cudaStreamGetDevice(g.blocking, &n));
  ASK(n);
  ASK(cudaStreamGetId(nullptr, &a));
  ASK(cudaStreamGetId(cudaStreamLegacy, &b));
  ASK(a == b);
  MUST(cudaStreamGetId(cudaStreamPerThread, &b));
  ASK(a == b);
  value.syncPolicy = cudaSyncPolicyYield;
  ASK(cudaStreamSetAttribute(g.blocking, cudaStreamAttributeSynchronizationPolicy, &value));
  ASK(cudaStreamCopyAttributes(g.nonblocking, g.blocking));
  value = {};
  ASK(cudaStreamGetAttribute(g.nonblocking, cudaStreamAttributeSynchronizationPolicy, &value));
  ASK(value.syncPolicy);
  ASK(cudaLaunchHostFunc(
      g.blocking, [](void*) { ++calls; }, nullptr));
  ASK(cudaStreamSynchronize(g.blocking));
  ASK(calls);
  ASK(cudaLaunchHostFunc(g.blocking, nullptr, nullptr));
  ASK(cudaStreamAddCallback(g.blocking, nullptr, nullptr, 0));
  ASK(cudaStreamAddCallback(
      g.blocking, [](cudaStream_t, cudaError_t, void*) {}, nullptr, 1));
  ASK(cudaStreamWaitEvent(g.blocking, nullptr));
  ASK(cudaStreamDestroy(cudaStreamLegacy));
  ASK(cudaStreamDestroy(g.blocking));
}

CASE(event_queries) {
  Gpu g;
  cudaEvent_t timed, untimed;
  float ms = -1;
  ASK(cudaEventCreate(nullptr));
  ASK(cudaEventCreateWithFlags(&timed, 8));
  MUST(cudaEventCreate(&timed));
  MUST(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
  ASK(cudaEventQuery(timed));
  ASK(cudaEventSynchronize(timed));
  ASK(cudaEventQuery(nullptr));
  ASK(cudaEventSynchronize(nullptr));
  ASK(cudaEventRecordWithFlags(timed, g.blocking, 2));
  g.busy(g.nonblocking);
  ASK(cudaEventRecordWithFlags(untimed, g.nonblocking, 0));
  ASK(cudaEventQuery(untimed));
  ASK(cudaStreamWaitEvent(g.blocking, untimed));
  ASK(cudaEventRecord(timed, g.blocking));
  ASK(cudaEventSynchronize(timed));
  ASK(cudaEventQuery(untimed));
  ASK(cudaEventElapsedTime(&ms, timed, untimed));
  ASK(cudaEventElapsedTime(&ms, timed, timed));
  ASK(ms);
  ASK(cudaEventElapsedTime(nullptr, timed, timed));
  ASK(cudaEventDestroy(timed));
}
