// What the fake answers to the entry points that are not in cuda.h. Programs such as ffmpeg insist on finding
// them.
#include <cuda.h>
#include <dlfcn.h>

namespace {

CUresult refuse(const char* name) {
  // The drop-in depends on this library, so this cannot be linked to it.
  if (void* dropin = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD)) {
    if (void* tell = dlsym(dropin, "cuMisfireRefused")) reinterpret_cast<void (*)(const char*)>(tell)(name);
    dlclose(dropin);
  }
  return CUDA_ERROR_NOT_SUPPORTED;
}

/// With no profiler attached, there is nothing to start or stop.
CUresult accept(const char* /*name*/) { return CUDA_SUCCESS; }

}  // namespace

// No argument is read, so none is declared.
#define MISFIRE_FALLBACK(name, suffix, since, per_thread, answer) \
  extern "C" CUresult name##suffix() { return answer(#name); }
#include "fallback.inc"
