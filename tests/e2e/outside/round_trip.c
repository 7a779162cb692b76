/* round_trip BUG: a plain Driver API program in C, which sends a number to the device and prints what comes
 * back. BUG is "unchecked", "early" or, for none, empty. */
#include <cuda.h>
#include <misfire/pool_annotations.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(CUresult code) {
  if (code != CUDA_SUCCESS) exit(1);
}

int main(int argc, char** argv) {
  const int sent = 42;
  int received = 0;
  CUcontext context = NULL;
  CUdeviceptr block = 0;
  if (argc != 2) return 2;
  const int returns_early = strcmp(argv[1], "early") == 0;

  check(cuInit(0));
  check(cuCtxCreate(&context, NULL, 0, 0));
  check(cuMemAlloc(&block, sizeof sent));
  misfire_block_taken(block, sizeof sent);
  check(cuMemcpyHtoD(block, &sent, sizeof sent));
  if (returns_early) misfire_block_returned(block, sizeof sent);

  const CUresult download = cuMemcpyDtoH(&received, block, sizeof received);
  if (strcmp(argv[1], "unchecked") != 0) check(download);
  printf("%d\n", received);

  if (!returns_early) misfire_block_returned(block, sizeof sent);
  check(cuMemFree(block));
  check(cuCtxDestroy(context));
  return 0;
}
