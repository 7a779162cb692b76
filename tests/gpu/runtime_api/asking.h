// Questions put to a CUDA runtime library. Each prints a line with its case, its text and its answer.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

#include <functional>

/// Each case runs in a process of its own. One whose name starts with "unmodelled" is not put to the fake.
#define CASE(name)                                        \
  static void name();                                     \
  static const bool name##_added = add_case(#name, name); \
  static void name()

#define ASK(...) say(#__VA_ARGS__, (long long)(__VA_ARGS__))
#define TEXT(...) say_text(#__VA_ARGS__, (__VA_ARGS__))
/// For a step that has to succeed. If it does not, that is the case's last answer.
#define MUST(...) require(#__VA_ARGS__, (__VA_ARGS__))
/// The last error that a <<<>>> launch leaves, starting from none.
#define LAUNCH(...) \
  (                 \
      cudaGetLastError(), [&] { __VA_ARGS__; }(), cudaGetLastError())

bool add_case(const char* name, void (*body)());
void say(const char* question, long long answer);
void say_text(const char* question, const char* answer);
void require(const char* step, int result);
void in_child(const std::function<void()>& body);
/// A case that sets this and calls exit is asked from the destructor of an object that is older than main.
extern void (*static_destructor)();

constexpr cudaMemcpyKind H2H = cudaMemcpyHostToHost, H2D = cudaMemcpyHostToDevice,
                         D2H = cudaMemcpyDeviceToHost, D2D = cudaMemcpyDeviceToDevice,
                         ANY = cudaMemcpyDefault, NO_KIND = static_cast<cudaMemcpyKind>(7);

__global__ void nothing();
__global__ void store(unsigned* to, unsigned value);
__global__ void stop();
/// Allows 128 threads.
__global__ void bounded();
/// Has 1 KiB of shared memory.
__global__ void tiled(unsigned* out);
/// Lasts 150 ms.
__global__ void linger();

/// A started runtime with the kernels loaded, 1 MiB of zeros and two streams.
struct Gpu {
  Gpu();
  /// Keeps a stream occupied, so that the next call meets work in flight.
  void busy(cudaStream_t stream);
  unsigned read(const void* from);

  cudaStream_t blocking = nullptr;
  cudaStream_t nonblocking = nullptr;
  unsigned* buf = nullptr;
};

CUcontext current_context();
/// 1 or 0, or minus the driver's code: -3 means that nothing has called cuInit.
int primary_active();
/// Creates a context through the driver, and leaves it current.
CUcontext own_context();
/// The cudaMemoryType of a pointer, or minus the error.
int memory_type(const void* pointer);
