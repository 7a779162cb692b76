// Kernels that print, and kernels that fault.
#undef NDEBUG
#include <cassert>
#include <cstdio>

extern "C" __global__ void print_formats(int* counts) {
  char local[] = "local";
  local[0] += static_cast<char>(counts[0]);
  counts[0] = printf("%d %i %u %x %X %o %c|%hd %ld %llu\n", -1, -2, -3, 255, 255, 8, 'A', 70000, -1L, -1ULL);
  counts[1] = printf("%5d|%-5d|%05d|%+d|% d|%#x|%.3d|%3c|100%%\n", 1, 2, 3, 4, 5, 6, 7, 'z');
  counts[2] = printf("%f %.2e %g %a %8.3lf %G %f\n", 1.5F, 12345.678, 1e-10, 1.5, -2.0, 1e20,
                     __longlong_as_double(0x7ffLL << 52));
  counts[3] = printf("%s|%6s|%-6s|%.2s|%p %p\n", local, "b", "c", "defg", static_cast<void*>(nullptr),
                     reinterpret_cast<void*>(16));
}

/// The compiler never sees this format.
extern "C" __global__ void print_given(const char* format) { printf(format, 1, 2); }

extern "C" __global__ void print_threads() { printf("%d;", threadIdx.x); }

extern "C" __global__ void fail_assertion() {
#line 7 "checks.cu"
  assert(blockIdx.y == 0 || threadIdx.x != 2);
}

extern "C" __global__ void free_twice() {
  void* volatile block = malloc(8);
  free(block);
  free(block);
}

extern "C" __global__ void load_vector(int4* address) { address[1] = *address; }

extern "C" __global__ void add_atomically(int* address) { atomicAdd(address, 1); }

extern "C" __global__ void add_to_local_memory(int* result) {
  int local = 0;
  result[1] = atomicAdd(*result == 0 ? &local : result, 1);
}

extern "C" __global__ void store_to_shared_memory(std::size_t offset) {
  extern __shared__ int shared[];
  *reinterpret_cast<volatile int*>(reinterpret_cast<char*>(shared) + offset) = 1;
}
