// The reuse of a pool's addresses, memory that two processes share, and runtime calls in a green context.
#include "asking.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdint>

CASE(pool_reuse) {
  Gpu g;
  cudaMemPool_t pool;
  void *first, *second;
  std::uint64_t reserved = 1;
  MUST(cudaDeviceGetDefaultMemPool(&pool, 0));
  MUST(cudaMallocAsync(&first, 1 << 20, g.nonblocking));
  MUST(cudaFreeAsync(first, g.nonblocking));
  MUST(cudaMallocAsync(&second, 1 << 20, g.nonblocking));
  ASK(first == second);
  MUST(cudaFreeAsync(second, g.nonblocking));
  while (cudaStreamQuery(g.nonblocking) == cudaErrorNotReady) continue;
  MUST(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &reserved));
  ASK(reserved >> 20);
  MUST(cudaDeviceSynchronize());
  MUST(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &reserved));
  ASK(reserved);

  cudaMemPoolProps properties{
      cudaMemAllocationTypePinned, cudaMemHandleTypePosixFileDescriptor, {cudaMemLocationTypeDevice, 0}};
  cudaMemPoolPtrExportData pointer;
  int descriptor = -1;
  ASK(cudaMemPoolExportToShareableHandle(&descriptor, pool, cudaMemHandleTypePosixFileDescriptor, 0));
  MUST(cudaMemPoolCreate(&pool, &properties));
  ASK(cudaMemPoolExportToShareableHandle(&descriptor, pool, properties.handleTypes, 0));
  MUST(cudaMallocFromPoolAsync(&first, 64, pool, g.blocking));
  ASK(cudaMemPoolExportPointer(&pointer, first));
  ASK(cudaMemPoolImportFromShareableHandle(&pool, (void*)(std::intptr_t)descriptor, properties.handleTypes,
                                           0));
  ASK(cudaMemPoolImportPointer(&second, pool, &pointer));
}

CASE(two_processes) {
  struct {
    cudaIpcMemHandle_t memory;
    cudaIpcEventHandle_t event;
  } handles;
  int ends[2];
  char turn = 0;
  cudaEvent_t event;
  unsigned* opened;
  MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
  const pid_t child = fork();
  close(ends[child == 0 ? 0 : 1]);
  Gpu g;
  if (child == 0) {
    MUST(recv(ends[1], &handles, sizeof handles, MSG_WAITALL) != sizeof handles);
    ASK(cudaIpcOpenMemHandle((void**)&opened, handles.memory, cudaIpcMemLazyEnablePeerAccess));
    ASK(cudaIpcOpenEventHandle(&event, handles.event));
    ASK(memory_type(opened));
    MUST(cudaStreamWaitEvent(nullptr, event));
    ASK(g.read(opened));
    store<<<1, 1, 0, g.nonblocking>>>(opened + 1, 22);
    ASK(cudaEventRecord(event, g.nonblocking));
    MUST(write(ends[1], &turn, 1) != 1 || read(ends[1], &turn, 1) != 1);
    ASK(cudaIpcCloseMemHandle(opened));
    ASK(cudaEventDestroy(event));
    _exit(0);
  }
  MUST(cudaEventCreateWithFlags(&event, cudaEventDisableTiming | cudaEventInterprocess));
  ASK(cudaIpcGetMemHandle(&handles.memory, g.buf));
  ASK(cudaIpcGetEventHandle(&handles.event, event));
  ASK(cudaIpcOpenMemHandle((void**)&opened, handles.memory, cudaIpcMemLazyEnablePeerAccess));
  ASK(cudaIpcCloseMemHandle(g.buf));
  store<<<1, 1, 0, g.nonblocking>>>(g.buf, 11);
  MUST(cudaEventRecord(event, g.nonblocking));
  MUST(write(ends[0], &handles, sizeof handles) != sizeof handles || read(ends[0], &turn, 1) != 1);
  ASK(cudaEventSynchronize(event));
  ASK(g.read(g.buf + 1));
  MUST(write(ends[0], &turn, 1) != 1);
  waitpid(child, nullptr, 0);
}

CASE(green_context) {
  Gpu g;
  CUdevResource all, part;
  CUdevResourceDesc description;
  CUgreenCtx green, seen = nullptr;
  CUcontext context;
  cudaStream_t stream;
  unsigned groups = 1;
  unsigned* memory;
  int device = -1;
  MUST(cuDeviceGetDevResource(0, &all, CU_DEV_RESOURCE_TYPE_SM));
  MUST(cuDevSmResourceSplitByCount(&part, &groups, &all, nullptr, 0, 16));
  MUST(cuDevResourceGenerateDesc(&description, &part, 1));
  MUST(cuGreenCtxCreate(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
  MUST(cuCtxFromGreenCtx(&context, green));
  MUST(cuCtxSetCurrent(context));
  ASK(cudaGetDevice(&device));
  ASK(cudaMalloc(&memory, 64));
  ASK(cudaStreamCreate(&stream));
  MUST(cuStreamGetGreenCtx(stream, &seen));
  ASK(seen == green);
  ASK(LAUNCH(store<<<1, 1, 0, stream>>>(memory, 5)));
  ASK(cudaDeviceSynchronize());
  ASK(current_context() == context);
  ASK(cudaStreamDestroy(stream));
  ASK(cudaSetDevice(0));
  ASK(current_context() == context);
  ASK(cuGreenCtxDestroy(green));
  ASK(g.read(memory));
}
