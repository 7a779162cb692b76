/* Names to link against. Nothing loads this library. */
void cuInit(void) {}
void cuCtxCreate_v4(void) {}
void cuCtxDestroy_v2(void) {}
void cuMemAlloc_v2(void) {}
void cuMemFree_v2(void) {}
void cuMemcpyHtoD_v2(void) {}
void cuMemcpyDtoH_v2(void) {}
