// Libraries: code that is loaded once for all contexts.
#include "api/bind.h"
#include "api/modules/images.h"
#include "api/modules/loading.h"

#include <cstring>

namespace misfire::fake {
namespace {

CUresult check_library_options(Request& request, const CUlibraryOption* names, void** values,
                               unsigned count) {
  if (count != 0 && (names == nullptr || values == nullptr)) return CUDA_ERROR_INVALID_VALUE;
  for (unsigned index = 0; index < count; ++index) {
    unsigned name = 0;
    std::memcpy(&name, names + index, sizeof name);
    if (name == CU_LIBRARY_HOST_UNIVERSAL_FUNCTION_AND_DATA_TABLE)
      return request.unmodelled("unified functions");
    if (name != CU_LIBRARY_BINARY_IS_PRESERVED) return CUDA_ERROR_INVALID_VALUE;
  }
  return CUDA_SUCCESS;
}

CUresult create_library(Request& request, CUlibrary* output, OrError<ptx::Texts> texts) {
  if (!texts && texts.error() == CUDA_ERROR_FILE_NOT_FOUND) return texts.error();
  Library loaded;
  if (auto program = link_program(request, std::move(texts))) {
    loaded.program = std::move(*program);
    loaded.unplaced = std::make_shared<ptx::Instance>(
        loaded.program, std::vector<std::uint64_t>(loaded.program->variables().size()));
  } else {
    loaded.refusal = program.error();
    loaded.reason = request.explanation();
  }
  // NVIDIA's runtime would have loaded its images before any work was queued, and ours loads them when
  // needed.
  if (loaded.program && request.system.loads_eagerly && request.call.outer == nullptr) {
    if (const CUresult code = wait_to_load(request, nullptr); code != CUDA_SUCCESS) return code;
  }
  Library& library = *request.system.libraries.create();
  *output = loaded.handle = library.handle;
  library = std::move(loaded);
  return CUDA_SUCCESS;
}

template <class Source, OrError<ptx::Texts> (*read_texts)(Request&, Source)>
CUresult load_library(Request& request, CUlibrary* output, Source source, CUjit_option* jit_names,
                      void** jit_values, unsigned jit_count, CUlibraryOption* names, void** values,
                      unsigned count) {
  const auto options = JitOptions::read(jit_count, jit_names, jit_values);
  if (output == nullptr || source == nullptr || !options) return CUDA_ERROR_INVALID_VALUE;
  if (const CUresult code = check_library_options(request, names, values, count); code != CUDA_SUCCESS)
    return code;
  return conclude(request, *options, create_library(request, output, read_texts(request, source)));
}

CUresult unload_library(Request& request, CUlibrary handle) {
  auto found = request.library(handle);
  if (!found) return found.error();
  System& system = request.system;
  // A fault does not stop this call. The map is copied since other threads run during a wait.
  for (const auto& [context, module] : std::map{(*found)->modules})
    system.scheduler.wait(request.lock, context);
  found = request.library(handle);
  if (!found) return found.error();

  const Library& library = **found;
  for (const auto& [context, module] : library.modules) {
    if (const Module* loaded = system.modules.find(module)) discard_module(system, *loaded);
  }
  for (const auto& [index, kernel] : library.kernels) system.kernels.erase(kernel);
  for (const auto& [index, address] : library.managed) system.memory.release(address);
  system.libraries.erase(handle);
  return CUDA_SUCCESS;
}

/// A library whose image is bad has none.
OrError<std::vector<const Symbol*>> kernels_in_library(Request& request, CUlibrary handle) {
  return request.library(handle).map([](const Library* library) {
    return library->program ? kernels_of(*library->program) : std::vector<const Symbol*>{};
  });
}

CUresult get_library_kernel(Request& request, CUkernel* output, CUlibrary handle, const char* name) {
  const auto library = sound_library(request, handle);
  // A program may try one image after another, but the runtime asks for a kernel because it has to run.
  if (!library && request.call.outer != nullptr &&
      info(request.call.outer->entry).call_class == CallClass::launch)
    request.system.outbox.tell(request.system.options.on_refused_kernel, name);
  if (!library) return library.error();
  const auto symbol = find_kernel(request, *(*library)->program, name);
  return symbol ? answer(output, kernel_of(request.system, **library, **symbol).handle) : symbol.error();
}

CUresult count_library_kernels(Request& request, unsigned* output, CUlibrary handle) {
  const auto kernels = kernels_in_library(request, handle);
  return kernels ? answer(output, static_cast<unsigned>(kernels->size())) : kernels.error();
}

CUresult enumerate_library_kernels(Request& request, CUkernel* output, unsigned room, CUlibrary handle) {
  const auto kernels = kernels_in_library(request, handle);
  if (!kernels) return kernels.error();
  if (output == nullptr) return CUDA_ERROR_INVALID_VALUE;
  Library& library = *request.system.libraries.find(handle);
  for (const Symbol* symbol : *kernels) {
    if (room-- == 0) break;
    *output++ = kernel_of(request.system, library, *symbol).handle;
  }
  return CUDA_SUCCESS;
}

CUresult get_library_module(Request& request, Context& current, CUmodule* output, CUlibrary handle) {
  const auto module = module_of(request, handle, current.handle);
  return module ? answer(output, (*module)->handle) : module.error();
}

CUresult get_library_global(Request& request, Context& current, CUdeviceptr* address, std::size_t* bytes,
                            CUlibrary handle, const char* name) {
  const auto module = module_of(request, handle, current.handle);
  return module ? locate_variable(request, **module, name, address, bytes) : module.error();
}

CUresult get_library_managed(Request& request, CUdeviceptr* address, std::size_t* bytes, CUlibrary handle,
                             const char* name) {
  const auto library = sound_library(request, handle);
  if (!library) return library.error();
  if (name == nullptr || (address == nullptr && bytes == nullptr)) return CUDA_ERROR_INVALID_VALUE;
  const Symbol* symbol = (*library)->program->find(name);
  if (symbol == nullptr || symbol->variable == nullptr || !symbol->variable->is_managed ||
      symbol->variable->space != ptx::Space::global) {
    return request.fail(CUDA_ERROR_NOT_FOUND,
                        std::string{"the library has no managed variable named "} + name);
  }
  const OrError<CUdeviceptr> placed = managed_address(request, **library, *symbol);
  if (!placed) return placed.error();
  if (address != nullptr) *address = *placed;
  if (bytes != nullptr) *bytes = symbol->variable->size;
  return CUDA_SUCCESS;
}

}  // namespace

void bind_library_calls(Bindings& bindings) {
  bindings.bind<load_library<const void*, texts_at>, Entry::cuLibraryLoadData>();
  bindings.bind<load_library<const char*, texts_in_file>, Entry::cuLibraryLoadFromFile>();
  bindings.bind<unload_library, Entry::cuLibraryUnload>();
  bindings.bind<get_library_kernel, Entry::cuLibraryGetKernel>();
  bindings.bind<count_library_kernels, Entry::cuLibraryGetKernelCount>();
  bindings.bind<enumerate_library_kernels, Entry::cuLibraryEnumerateKernels>();
  bindings.bind<get_library_module, Entry::cuLibraryGetModule>();
  bindings.bind<get_library_global, Entry::cuLibraryGetGlobal>();
  bindings.bind<get_library_managed, Entry::cuLibraryGetManaged>();
}

}  // namespace misfire::fake
