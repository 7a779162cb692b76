// Asks the same questions of the fake and of a real driver. Every expected answer is a real H100's.
#pragma once

#include <gtest/gtest.h>
#include <misfire/driver.h>

#include <cstdint>

namespace misfire::conformance {

/// Gets a driver that nothing has initialised yet.
using Questions = void (*)(const Driver& cu);

void ask_fake(Questions questions);
/// In a process of its own, since a fault or cuInit cannot be undone. Skips the test if there is no GPU.
void ask_real(Questions questions);

void expect_answer(std::int64_t actual, std::int64_t expected, const char* question, const char* file,
                   int line);

/// Has `busy` (150 ms), `store(address, value)`, `stop` (traps) and `nothing`.
extern const char* const kKernels;

enum class ContextKind { created, primary };

/// A current context with the kernels loaded, two streams, and a megabyte of zeros.
struct Gpu {
  explicit Gpu(const Driver& driver, ContextKind kind = ContextKind::created);

  [[nodiscard]] CUresult launch(CUfunction kernel, CUstream stream, void** parameters = nullptr,
                                void** extra = nullptr) const;
  [[nodiscard]] CUresult store(CUdeviceptr to, unsigned value, CUstream stream = nullptr) const;
  /// Makes sure that the next calls meet unfinished work on the stream.
  void occupy(CUstream stream) const;
  /// Runs a kernel that traps, and waits for it.
  void trap() const;
  [[nodiscard]] unsigned read(CUdeviceptr from) const;
  [[nodiscard]] CUdeviceptr allocate(std::size_t bytes) const;
  [[nodiscard]] unsigned* allocate_pinned(std::size_t count) const;
  [[nodiscard]] CUevent event(unsigned flags = 0) const;

  const Driver& cu;
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  CUfunction busy = nullptr;
  CUfunction store_kernel = nullptr;
  CUfunction stop = nullptr;
  CUfunction nothing = nullptr;
  CUstream blocking = nullptr;
  CUstream non_blocking = nullptr;
  CUdeviceptr buffer = 0;
};

[[nodiscard]] CUcontext current_context(const Driver& cu);

/// A handle that shows whether a call wrote to its output.
template <class Handle>
[[nodiscard]] Handle untouched() {
  return reinterpret_cast<Handle>(std::uintptr_t{0x7770});
}

}  // namespace misfire::conformance

/// Defines the tests `suiteOnFake.name` and `suiteOnGpu.name`. The body that follows has `cu`, the driver.
#define CONFORMANCE(suite, name)                             \
  void ask_##suite##name(const Driver& cu);                  \
  TEST(suite##OnFake, name) { ask_fake(ask_##suite##name); } \
  TEST(suite##OnGpu, name) { ask_real(ask_##suite##name); }  \
  void ask_##suite##name(const Driver& cu)

// Hundreds of EXPECT_EQ take far longer to compile than these.
#define ANSWERS(question, expected)                                          \
  ::misfire::conformance::expect_answer(static_cast<std::int64_t>(question), \
                                        static_cast<std::int64_t>(expected), #question, __FILE__, __LINE__)
#define SUCCEEDS(call) ANSWERS(call, CUDA_SUCCESS)
#define HOLDS(condition) ANSWERS(condition, true)
