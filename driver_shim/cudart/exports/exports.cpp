// All that libcudart.so exports. It is built once for each MISFIRE_CUDART_RELEASE, and needs only the C
// library.
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <misfire/detail/cudart_linkage.h>
#include <misfire/detail/runtime_entries.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>

namespace misfire::cudart {
namespace {

using detail::CudartCaller;
using detail::CudartLinkage;
using detail::RuntimeEntry;

const CudartLinkage& dropin() {
  static std::atomic<const CudartLinkage*> known{nullptr};
  if (const CudartLinkage* linkage = known.load(std::memory_order_acquire)) return *linkage;
  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  void* find = library != nullptr ? dlsym(library, detail::kCudartLinkageSymbol) : nullptr;
  if (find == nullptr) {
    std::fprintf(stderr,
                 "misfire: this libcudart needs Misfire's libcuda.so.1, and the program bypasses that: %s\n",
                 dlerror());
    _exit(125);
  }
  known.store(reinterpret_cast<const CudartLinkage* (*)()>(find)(), std::memory_order_release);
  return *known.load();
}

template <class... Arguments>
cudaError_t pack(RuntimeEntry entry, CudartCaller caller, Arguments&... arguments) {
  void* const pointers[] = {&arguments..., nullptr};
  return static_cast<cudaError_t>(dropin().call(caller, static_cast<std::uint16_t>(entry), pointers));
}

}  // namespace

#define MISFIRE_CALLER (CudartCaller{MISFIRE_CUDART_RELEASE, __builtin_return_address(0)})
// The header declares most of these symbols, some with other parameters, so each has a name of its own in
// C++.
#define MISFIRE_EXPORT(result, name, symbol, parameters)             \
  [[gnu::visibility("default")]] result name parameters asm(symbol); \
  result name parameters

#define MISFIRE_PACKED(...) MISFIRE_CALLER __VA_OPT__(, ) __VA_ARGS__
#define MISFIRE_IF_0(...)
#define MISFIRE_IF_1(...) __VA_ARGS__
#if MISFIRE_CUDART_RELEASE == 12
#define MISFIRE_IF_IN(in_12, in_13) MISFIRE_IF_##in_12
#else
#define MISFIRE_IF_IN(in_12, in_13) MISFIRE_IF_##in_13
#endif
#define MISFIRE_RUNTIME_ENTRY(member, symbol, name, in_12, in_13, parameters, arguments, ...) \
  MISFIRE_IF_IN(in_12, in_13)                                                                 \
  (MISFIRE_EXPORT(cudaError_t, export_##member, symbol, parameters) {                         \
    return pack(RuntimeEntry::member, MISFIRE_PACKED arguments);                              \
  })
#include <misfire/detail/runtime_entries.inc>

// Those that give no code.

MISFIRE_EXPORT(const char*, error_name, "cudaGetErrorName", (int code)) {
  return dropin().error_words(MISFIRE_CALLER, code, true);
}

MISFIRE_EXPORT(const char*, error_string, "cudaGetErrorString", (int code)) {
  return dropin().error_words(MISFIRE_CALLER, code, false);
}

MISFIRE_EXPORT(cudaChannelFormatDesc, channel_format, "cudaCreateChannelDesc",
               (int x, int y, int z, int w, cudaChannelFormatKind kind)) {
  return {x, y, z, w, kind};
}

// What compilers call, as the toolkit's crt/host_runtime.h and crt/device_functions.h declare it. The
// parameters after the last one that is read are left out.

MISFIRE_EXPORT(void**, register_image, "__cudaRegisterFatBinary", (void* wrapper)) {
  return dropin().add_image(wrapper);
}

/// An image is not loaded until it is needed, so its end needs no note.
MISFIRE_EXPORT(void, end_image, "__cudaRegisterFatBinaryEnd", (void** /*image*/)) {}

MISFIRE_EXPORT(void, unregister_image, "__cudaUnregisterFatBinary", (void** image)) {
  dropin().remove_image(MISFIRE_CALLER, image);
}

MISFIRE_EXPORT(void, register_kernel, "__cudaRegisterFunction",
               (void** image, const char* host_function, char* /*device_function*/, const char* name)) {
  dropin().add_kernel(image, host_function, name);
}

MISFIRE_EXPORT(void, register_variable, "__cudaRegisterVar",
               (void** image, char* host_variable, char* /*device_variable*/, const char* name)) {
  dropin().add_variable(image, host_variable, name);
}

MISFIRE_EXPORT(void, register_managed_variable, "__cudaRegisterManagedVar",
               (void** image, void** pointer, char* /*device_variable*/, const char* name)) {
  dropin().add_managed_variable(image, pointer, name);
}

MISFIRE_EXPORT(char, load_image, "__cudaInitModule", (void** image)) {
  return dropin().load_image(MISFIRE_CALLER, image) ? 1 : 0;
}

MISFIRE_EXPORT(unsigned, push_launch, "__cudaPushCallConfiguration",
               (dim3 grid, dim3 block, std::size_t shared_bytes, void* stream)) {
  dropin().push_launch(MISFIRE_CALLER, {grid, block, shared_bytes, stream});
  return 0;
}

MISFIRE_EXPORT(cudaError_t, pop_launch, "__cudaPopCallConfiguration",
               (dim3 * grid, dim3* block, std::size_t* shared_bytes, void** stream)) {
  detail::LaunchShape shape;
  if (!dropin().pop_launch(shape)) return cudaErrorMissingConfiguration;
  *grid = shape.grid;
  *block = shape.block;
  *shared_bytes = shape.shared_bytes;
  *stream = shape.stream;
  return cudaSuccess;
}

/// The handle goes only to the two functions below, so the host function can stand for it.
MISFIRE_EXPORT(cudaError_t, kernel_to_launch, "__cudaGetKernel",
               (const void** handle, const void* host_function)) {
  *handle = host_function;
  return cudaSuccess;
}

MISFIRE_EXPORT(cudaError_t, launch, "__cudaLaunchKernel",
               (const void* kernel, dim3 grid, dim3 block, void** arguments, std::size_t shared_bytes,
                cudaStream_t stream)) {
  return pack(RuntimeEntry::LaunchKernel, MISFIRE_CALLER, kernel, grid, block, arguments, shared_bytes,
              stream);
}

MISFIRE_EXPORT(cudaError_t, launch_per_thread, "__cudaLaunchKernel_ptsz",
               (const void* kernel, dim3 grid, dim3 block, void** arguments, std::size_t shared_bytes,
                cudaStream_t stream)) {
  return pack(RuntimeEntry::LaunchKernel_ptsz, MISFIRE_CALLER, kernel, grid, block, arguments, shared_bytes,
              stream);
}

}  // namespace misfire::cudart
