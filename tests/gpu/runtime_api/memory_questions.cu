// Allocations, pointers, pools and variables. A query after a call answers 0 if the call waited, and 600 if
// not.
#include "asking.h"

#include <cstdint>

__device__ unsigned counter = 7;
__constant__ unsigned table[4] = {1, 2, 3, 4};
__managed__ unsigned shared_total = 40;

__global__ void add_to_total() { shared_total += table[1]; }

CASE(allocation) {
  Gpu g;
  char* p = (char*)1;
  size_t pitch;
  ASK(cudaMalloc(&p, 0));
  ASK(p == nullptr);
  p = (char*)1;
  cudaMalloc(&p, size_t{1} << 44);
  ASK((uintptr_t)p);
  MUST(cudaMalloc(&p, 100));
  ASK(cudaFree(p + 8));
  ASK(cudaFreeHost(p));
  MUST(cudaFree(p));
  ASK(cudaFree(p));
  MUST(cudaMallocPitch(&p, &pitch, 100, 3));
  ASK(pitch);
  g.busy(g.nonblocking);
  MUST(cudaFree(nullptr));
  ASK(cudaStreamQuery(g.nonblocking));
  MUST(cudaFree(p));
  ASK(cudaStreamQuery(g.nonblocking));
}

CASE(symbols) {
  Gpu g;
  unsigned v = 0;
  size_t size;
  void* p;
  ASK(cudaMemcpyFromSymbol(&v, table, 4, 8));
  ASK(v);
  ASK(cudaMemcpyFromSymbol(&v, table, 4, 13));
  ASK(cudaMemcpyToSymbol(counter, &v, 4, 0, D2H));
  ASK(cudaMemcpyToSymbol((const void*)&v, &v, 4));
  ASK(cudaMemcpyToSymbol("counter", &v, 4));
  MUST(cudaGetSymbolSize(&size, table));
  ASK(size);
  MUST(cudaGetSymbolAddress(&p, counter));
  ASK(memory_type(p));
  ASK(cudaFree(p));
}

CASE(pointer_attributes) {
  Gpu g;
  cudaPointerAttributes a;
  int local;
  void* pinned;
  MUST(cudaMallocHost(&pinned, 64));
  ASK(cudaPointerGetAttributes(&a, &local));
  ASK(a.type);
  ASK(a.device);
  ASK(a.hostPointer == &local);
  ASK(a.devicePointer == nullptr);
  MUST(cudaPointerGetAttributes(&a, g.buf + 3));
  ASK(a.devicePointer == g.buf + 3);
  ASK(a.hostPointer == nullptr);
  ASK(memory_type(pinned));
  ASK(memory_type(nullptr));
}

CASE(managed) {
  Gpu g;
  unsigned* p = (unsigned*)8;
  ASK(cudaMallocManaged(&p, 0));
  ASK(p == nullptr);
  ASK(cudaMallocManaged(&p, 64, 0));
  MUST(cudaMallocManaged(&p, 64));
  ASK(memory_type(p));
  ASK(cudaMemcpy(p, g.buf, 4, H2D));
  ASK(cudaFreeHost(p));
  ASK(cudaFree(p));
}

CASE(host_memory) {
  Gpu g;
  void *p = &p, *d;
  unsigned flags;
  alignas(4096) static char pages[8192];
  ASK(cudaMallocHost(&p, 0));
  ASK(p == nullptr);
  ASK(cudaHostAlloc(&p, 64, 0x80));
  MUST(cudaMallocHost(&p, 64));
  MUST(cudaHostGetFlags(&flags, p));
  ASK(flags);
  ASK(cudaFree(p));
  ASK(cudaFreeHost(nullptr));
  ASK(cudaHostGetDevicePointer(&d, pages, 0));
  ASK(cudaHostUnregister(pages));
  MUST(cudaHostRegister(pages, 8192, 0));
  ASK(cudaHostRegister(pages, 4096, 0));
  ASK(cudaFreeHost(pages));
}

CASE(async_allocation) {
  Gpu g;
  void* p = &p;
  cudaMemPool_t pool;
  ASK(cudaMallocAsync(&p, 0, g.blocking));
  ASK(p == nullptr);
  ASK(cudaFreeAsync(nullptr, g.blocking));
  ASK(cudaMallocAsync(&p, size_t{1} << 44, g.blocking));
  MUST(cudaMallocAsync(&p, 64, g.blocking));
  ASK(cudaFree(p));
  MUST(cudaDeviceGetDefaultMemPool(&pool, 0));
  ASK(cudaMemPoolDestroy(pool));
}

CASE(pitched_allocation) {
  Gpu g;
  void* p = &p;
  size_t pitch = 7, free, total;
  cudaPitchedPtr block = {&p, 7, 7, 7};
  ASK(cudaMallocPitch(&p, &pitch, 0, 3));
  ASK(p == nullptr);
  ASK(pitch);
  p = &p;
  pitch = 7;
  ASK(cudaMallocPitch(&p, &pitch, 3, 0));
  ASK(p == nullptr);
  ASK(pitch);
  ASK(cudaMallocPitch(&p, nullptr, 3, 3));
  ASK(cudaMallocPitch(nullptr, &pitch, 3, 3));
  ASK(cudaMallocPitch(&p, &pitch, 1 << 22, 1 << 22));
  ASK(cudaMalloc3D(&block, make_cudaExtent(10, 3, 0)));
  ASK(block.ptr == nullptr);
  ASK(block.pitch);
  ASK(block.xsize);
  ASK(block.ysize);
  ASK(cudaMalloc3D(&block, make_cudaExtent(600, 3, 2)));
  ASK(block.pitch);
  ASK(block.xsize);
  ASK(block.ysize);
  ASK(cudaFree(block.ptr));
  ASK(cudaMalloc3D(nullptr, make_cudaExtent(1, 1, 1)));
  ASK(cudaMemGetInfo(&free, &total));
  ASK(free < total);
  ASK(cudaMemGetInfo(nullptr, nullptr));
  ASK(cudaMallocHost((void**)nullptr, 4));
  ASK(cudaMallocManaged((void**)nullptr, 4));
  ASK(cudaMalloc((void**)nullptr, 0));
  ASK(cudaMallocManaged(&p, 0, 0));
  p = &p;
  ASK(cudaHostAlloc(&p, 0, 0));
  ASK(p == nullptr);
  ASK(cudaHostAlloc(&p, 0, 0x80));
}

CASE(host_flags) {
  Gpu g;
  void *p, *d = nullptr;
  unsigned flags;
  cudaPointerAttributes a;
  alignas(4096) static char pages[4096];
  MUST(cudaHostAlloc(&p, 64, cudaHostAllocPortable | cudaHostAllocWriteCombined));
  ASK(cudaHostGetFlags(&flags, p));
  ASK(flags);
  ASK(cudaHostGetFlags(nullptr, p));
  MUST(cudaHostAlloc(&p, 64, cudaHostAllocMapped));
  ASK(cudaHostGetDevicePointer(&d, p, 0));
  ASK(d == p);
  ASK(cudaHostGetDevicePointer(&d, p, 1));
  ASK(cudaHostGetDevicePointer((void**)nullptr, p, 0));
  MUST(cudaPointerGetAttributes(&a, p));
  ASK(a.device);
  ASK(a.hostPointer == p);
  ASK(a.devicePointer == p);
  ASK(cudaPointerGetAttributes(nullptr, p));
  ASK(cudaHostUnregister(p));
  ASK(cudaHostGetFlags(&flags, pages));
  ASK(cudaHostRegister(pages, 0, 0));
  ASK(cudaHostRegister(nullptr, 4096, 0));
  ASK(cudaHostRegister(pages, 4096, 0x100));
  ASK(cudaHostRegister(pages, 4096, cudaHostRegisterMapped));
  ASK(memory_type(pages));
  ASK(cudaHostUnregister(pages));
  ASK(memory_type(pages));
  ASK(cudaHostUnregister(nullptr));
}

CASE(managed_advice) {
  Gpu g;
  char* p;
  int value = 5;
  cudaPointerAttributes a;
  const cudaMemLocation device = {cudaMemLocationTypeDevice, 0}, host = {cudaMemLocationTypeHost, 0},
                        absent = {cudaMemLocationTypeDevice, 99};
  MUST(cudaMallocManaged(&p, 1 << 16));
  MUST(cudaPointerGetAttributes(&a, p));
  ASK(a.device);
  ASK(a.hostPointer == p);
  ASK(a.devicePointer == p);
  ASK(cudaMemAdvise(p, 1 << 16, cudaMemAdviseSetReadMostly, device));
  ASK(cudaMemRangeGetAttribute(&value, 4, cudaMemRangeAttributeReadMostly, p, 1 << 16));
  ASK(value);
  ASK(cudaMemAdvise(p, 1 << 16, cudaMemAdviseSetPreferredLocation, host));
  MUST(cudaMemRangeGetAttribute(&value, 4, cudaMemRangeAttributePreferredLocation, p, 1 << 16));
  ASK(value);
  ASK(cudaMemAdvise(g.buf, 64, cudaMemAdviseSetReadMostly, device));
  ASK(cudaMemPrefetchAsync(p, 1 << 16, device, 0, g.blocking));
  ASK(cudaMemPrefetchAsync(p, 1 << 16, absent, 0, g.blocking));
  ASK(cudaMemPrefetchAsync(p, 0, host, 0, g.blocking));
  ASK(cudaStreamAttachMemAsync(g.blocking, p));
  ASK(cudaStreamAttachMemAsync(g.blocking, g.buf));
  ASK(cudaDeviceSynchronize());
}

CASE(managed_variables) {
  ASK(shared_total);
  ASK(primary_active());
  shared_total += 1;
  ASK(LAUNCH(add_to_total<<<1, 1>>>()));
  MUST(cudaDeviceSynchronize());
  ASK(shared_total);
  ASK(memory_type(&shared_total));
  void* p;
  size_t size;
  unsigned v = 3;
  ASK(cudaGetSymbolAddress(&p, shared_total));
  ASK(p == &shared_total);
  ASK(cudaGetSymbolSize(&size, shared_total));
  ASK(size);
  ASK(cudaMemcpyToSymbol(shared_total, &v, 4));
  MUST(cudaDeviceSynchronize());
  ASK(shared_total);
}

CASE(symbol_copies) {
  Gpu g;
  unsigned v = 11, w = 0;
  void* p;
  size_t size;
  ASK(cudaMemcpyToSymbolAsync(table, &v, 4, 4, H2D, g.blocking));
  ASK(cudaMemcpyFromSymbolAsync(g.buf, table, 8, 0, D2D, g.blocking));
  ASK(g.read(g.buf + 1));
  ASK(cudaMemcpyToSymbol(counter, g.buf, 4, 0, ANY));
  ASK(cudaMemcpyFromSymbol(&w, counter, 4, 0, ANY));
  ASK(w);
  ASK(cudaMemcpyFromSymbol(&w, counter, 4, 0, H2D));
  ASK(cudaMemcpyToSymbol(counter, &v, 4, 0, H2H));
  ASK(cudaMemcpyToSymbol(counter, &v, 8));
  ASK(cudaMemcpyToSymbol(counter, &v, 8, 0, D2H));
  ASK(cudaMemcpyToSymbol(table, &v, 4, SIZE_MAX));
  ASK(cudaMemcpyToSymbol((const void*)&v, &v, 0));
  ASK(cudaMemcpyToSymbol((const void*)nullptr, &v, 4));
  ASK(cudaGetSymbolAddress(&p, (const void*)&v));
  ASK(cudaGetSymbolSize(&size, (const void*)nothing));
  ASK(cudaGetSymbolAddress(&p, (const void*)nullptr));
}

CASE(pools) {
  Gpu g;
  cudaMemPool_t pool, current;
  cudaMemPoolProps props = {};
  void* p = &p;
  std::uint64_t value = 1 << 30;
  cudaMemAccessFlags access;
  props.allocType = cudaMemAllocationTypePinned;
  props.location = {cudaMemLocationTypeDevice, 0};
  ASK(cudaMemPoolCreate(&pool, &props));
  ASK(cudaMemPoolCreate(&current, nullptr));
  ASK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &value));
  ASK(cudaMallocFromPoolAsync(&p, 0, pool, g.blocking));
  ASK(p == nullptr);
  ASK(cudaMallocFromPoolAsync(&p, 1000, pool, g.blocking));
  ASK(memory_type(p));
  ASK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &value));
  ASK(value);
  ASK(cudaMemPoolGetAccess(&access, pool, &props.location));
  ASK(access);
  ASK(cudaDeviceSetMemPool(0, pool));
  ASK(cudaDeviceGetMemPool(&current, 0));
  ASK(current == pool);
  ASK(cudaDeviceGetMemPool(&current, 99));
  ASK(cudaDeviceGetDefaultMemPool(&current, 99));
  ASK(cudaFreeAsync(p, g.blocking));
  ASK(cudaFreeAsync(g.buf, g.blocking));
  MUST(cudaDeviceSynchronize());
  ASK(cudaMemPoolTrimTo(pool, 0));
  ASK(cudaMemPoolDestroy(pool));
  ASK(cudaMallocAsync((void**)nullptr, 4, g.blocking));
  ASK(cudaMallocAsync((void**)nullptr, 0, g.blocking));
}
