/* Names to link against. Nothing loads this library. */
void cuInit(void) {}
void cuCtxCreate_v4(void) {}
void cuCtxDestroy_v2(void) {}
void cuMemAlloc_v2(void) {}
void cuMemFree_v2(void) {}
void cuMemcpyHtoD_v2(void) {}
void cuMemcpyDtoH_v2(void) {}
void cuDevicePrimaryCtxRetain(void) {}
void cuCtxSetCurrent(void) {}
void cuCtxSynchronize(void) {}
void cuMemAllocHost_v2(void) {}
void cuMemFreeHost(void) {}
void cuMemsetD32_v2(void) {}
