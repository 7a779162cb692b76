// Loading modules, and finding their kernels and variables.
#include "api/bind.h"
#include "api/modules/images.h"
#include "api/modules/loading.h"

#include <misfire/ptx/image.h>

namespace misfire::fake {
namespace {

CUresult load_texts(Request& request, Context& current, CUmodule* output, OrError<ptx::Texts> texts) {
  const auto program = link_program(request, std::move(texts));
  if (!program) return program.error();
  CUcontext handle = current.handle;
  if (const CUresult code = wait_to_load(request, handle); code != CUDA_SUCCESS) return code;
  const auto context = request.context(handle);
  if (!context) return context.error();
  const auto module = load_module(request, **context, *program);
  return module ? answer(output, (*module)->handle) : module.error();
}

CUresult load_module_data(Request& request, Context& current, CUmodule* output, const void* start) {
  if (output == nullptr) return CUDA_ERROR_INVALID_VALUE;
  return load_texts(request, current, output, texts_at(request, start));
}

CUresult load_fat_binary(Request& request, Context& current, CUmodule* output, const void* start) {
  if (start != nullptr && ptx::is_wrapper(start)) {
    return request.fail(CUDA_ERROR_INVALID_IMAGE, "this call takes the fatbin itself, not nvcc's wrapper");
  }
  return load_module_data(request, current, output, start);
}

CUresult load_module_with_options(Request& request, Context& current, CUmodule* output, const void* start,
                                  unsigned count, CUjit_option* names, void** values) {
  const auto options = JitOptions::read(count, names, values);
  if (!options) return CUDA_ERROR_INVALID_VALUE;
  return conclude(request, *options, load_module_data(request, current, output, start));
}

CUresult load_module_file(Request& request, Context& current, CUmodule* output, const char* path) {
  if (output == nullptr) return CUDA_ERROR_INVALID_VALUE;
  return load_texts(request, current, output, texts_in_file(request, path));
}

CUresult unload_module(Request& request, CUmodule handle) {
  auto module = request.module(handle);
  if (!module) return module.error();
  if ((*module)->library != nullptr) {
    return request.fail(CUDA_ERROR_NOT_PERMITTED, "a library's module is unloaded with its library");
  }
  const CUresult waited = request.system.scheduler.wait(request.lock, (*module)->context);
  if (waited != CUDA_SUCCESS) return waited;
  module = request.module(handle);
  if (!module) return module.error();
  discard_module(request.system, **module);
  return CUDA_SUCCESS;
}

CUresult get_function(Request& request, CUfunction* output, CUmodule handle, const char* name) {
  if (output == nullptr || name == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const auto module = request.module(handle);
  if (!module) return module.error();
  const auto symbol = find_kernel(request, (*module)->instance->program(), name);
  if (!symbol) return symbol.error();
  Function& function = function_of(request.system, **module, **symbol);
  function.is_loaded = true;
  return answer(output, function.handle);
}

CUresult count_functions(Request& request, unsigned* output, CUmodule handle) {
  const auto module = request.module(handle);
  if (!module) return module.error();
  return answer(output, static_cast<unsigned>(kernels_of((*module)->instance->program()).size()));
}

CUresult enumerate_functions(Request& request, CUfunction* output, unsigned room, CUmodule handle) {
  const auto module = request.module(handle);
  if (!module) return module.error();
  if (output == nullptr) return CUDA_ERROR_INVALID_VALUE;
  for (const Symbol* symbol : kernels_of((*module)->instance->program())) {
    if (room-- == 0) break;
    *output++ = function_of(request.system, **module, *symbol).handle;
  }
  return CUDA_SUCCESS;
}

CUresult get_global(Request& request, CUdeviceptr* address, std::size_t* bytes, CUmodule handle,
                    const char* name) {
  const auto module = request.module(handle);
  return module ? locate_variable(request, **module, name, address, bytes) : module.error();
}

CUresult get_loading_mode(Request& request, CUmoduleLoadingMode* output) {
  return answer(output, request.system.loads_eagerly ? CU_MODULE_EAGER_LOADING : CU_MODULE_LAZY_LOADING);
}

}  // namespace

void bind_module_calls(Bindings& bindings) {
  bindings.bind<load_module_data, Entry::cuModuleLoadData>();
  bindings.bind<load_fat_binary, Entry::cuModuleLoadFatBinary>();
  bindings.bind<load_module_with_options, Entry::cuModuleLoadDataEx>();
  bindings.bind<load_module_file, Entry::cuModuleLoad>();
  bindings.bind<unload_module, Entry::cuModuleUnload>();
  bindings.bind<get_function, Entry::cuModuleGetFunction>();
  bindings.bind<count_functions, Entry::cuModuleGetFunctionCount>();
  bindings.bind<enumerate_functions, Entry::cuModuleEnumerateFunctions>();
  bindings.bind<get_global, Entry::cuModuleGetGlobal>();
  bindings.bind<get_loading_mode, Entry::cuModuleGetLoadingMode>();
}

}  // namespace misfire::fake
