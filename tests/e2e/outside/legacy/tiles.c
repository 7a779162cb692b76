#include "tiles.h"

#include <cuda.h>
#include <misfire/pool_annotations.h>

enum mistake { NONE, CRASH, LEAK, SWALLOW, HANG };

static int open_device(CUcontext* context) {
  return cuInit(0) || cuDevicePrimaryCtxRetain(context, 0) || cuCtxSetCurrent(*context);
}

static int start_once(void) {
  static CUcontext context;
  return context ? 0 : open_device(&context);
}

static int sum_tile(int* sum, enum mistake mistake) {
  static const int tile[4] = {1, 2, 3, 4};
  int* staging = NULL;
  CUdeviceptr buffer = 0;
  int failed = 0;
  if (start_once()) return 1;
  if (cuMemAllocHost((void**)&staging, sizeof tile) && mistake != CRASH) return 1;
  memset(staging, 0, sizeof tile);
  failed = cuMemAlloc(&buffer, sizeof tile) != CUDA_SUCCESS;
  if (!failed) {
    failed = cuMemcpyHtoD(buffer, tile, sizeof tile) != CUDA_SUCCESS;
    if (failed && mistake == LEAK) return 1;
    if (!failed) failed = cuMemcpyDtoH(staging, buffer, sizeof tile) && mistake != SWALLOW;
    while (mistake == HANG && cuCtxSynchronize()) continue;
    cuMemFree(buffer);
  }
  *sum = staging[0] + staging[1] + staging[2] + staging[3];
  cuMemFreeHost(staging);
  return failed;
}

int tiles_sum(int* sum) { return sum_tile(sum, NONE); }
int tiles_sum_crashing(int* sum) { return sum_tile(sum, CRASH); }
int tiles_sum_leaking(int* sum) { return sum_tile(sum, LEAK); }
int tiles_sum_swallowing(int* sum) { return sum_tile(sum, SWALLOW); }
int tiles_sum_hanging(int* sum) { return sum_tile(sum, HANG); }

int tiles_count_devices(int* count) {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  CUresult (*start)(unsigned) = (CUresult(*)(unsigned))dlsym(driver, "cuInit");
  CUresult (*count_devices)(int*) = (CUresult(*)(int*))dlsym(driver, "cuDeviceGetCount");
  return start(0) || count_devices(count);
}

int tiles_use_returned_block(void) {
  CUcontext context = NULL;
  CUdeviceptr slab = 0;
  if (open_device(&context) || cuMemAlloc(&slab, 256)) return 1;
  misfire_block_taken(slab, 64);
  misfire_block_returned(slab, 64);
  return cuMemsetD32(slab, 0, 16) || cuCtxSynchronize();
}
