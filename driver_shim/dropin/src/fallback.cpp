// What the fake answers to the entry points that are not in cuda.h. Programs such as ffmpeg insist on finding
// them.
#include <cuda.h>

#include <cstdio>

namespace {

CUresult refuse(const char* name) {
  std::fprintf(stderr, "misfire: %s: the fake driver does not model graphics or profilers\n", name);
  return CUDA_ERROR_NOT_SUPPORTED;
}

/// With no profiler attached, there is nothing to start or stop.
CUresult accept(const char* /*name*/) { return CUDA_SUCCESS; }

}  // namespace

// No argument is read, so none is declared.
#define MISFIRE_FALLBACK(name, suffix, since, per_thread, answer) \
  extern "C" CUresult name##suffix() { return answer(#name); }
#include "fallback.inc"
