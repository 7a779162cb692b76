// Small Driver API programs for the command to run: subject NAME [ARG]...
#pragma once

#include <cuda.h>

#include <cstdio>
#include <map>
#include <string>
#include <vector>

namespace subject {

using Arguments = std::vector<std::string>;
using Programs = std::map<std::string, void (*)(const Arguments&)>;

Programs& programs();

/// Has the program exit with status 1.
struct Stop {
  CUresult code;
};

inline void ok(CUresult code) {
  if (code != CUDA_SUCCESS) throw Stop{code};
}

template <class Handle, CUresult (*release)(Handle)>
struct Owned {
  Owned() = default;
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (handle) release(handle);
  }
  operator Handle() const { return handle; }

  Handle handle{};
};

struct Context : Owned<CUcontext, cuCtxDestroy> {
  Context() {
    ok(cuInit(0));
    ok(cuCtxCreate(&handle, nullptr, 0, 0));
  }
};

inline constexpr std::size_t kWords = 16;
inline constexpr std::size_t kBytes = kWords * sizeof(unsigned);

struct Buffer : Owned<CUdeviceptr, cuMemFree> {
  Buffer() { ok(cuMemAlloc(&handle, kBytes)); }
};

inline unsigned first_word(CUdeviceptr buffer) {
  unsigned word = 0;
  ok(cuMemcpyDtoH(&word, buffer, sizeof word));
  return word;
}

}  // namespace subject

#define SUBJECT(name)                                                        \
  void name(const ::subject::Arguments& arguments);                          \
  const bool has_##name = ::subject::programs().emplace(#name, name).second; \
  void name([[maybe_unused]] const ::subject::Arguments& arguments)
