// What a program can ask of a kernel, and set on it, through a CUfunction or a CUkernel.
#include "api/bind.h"
#include "api/modules/loading.h"
#include "code/clusters.h"

namespace misfire::fake {
namespace {

std::size_t constant_bytes(const ptx::Program& program) {
  std::size_t bytes = 0;
  for (const Symbol& symbol : program.variables()) {
    const ptx::Variable& variable = *symbol.variable;
    if (variable.space != ptx::Space::constant) continue;
    bytes = (bytes + variable.alignment - 1) / variable.alignment * variable.alignment + variable.size;
  }
  return bytes;
}

/// Nothing for an attribute that is not a side of the cluster.
std::optional<std::size_t> cluster_axis_of(CUfunction_attribute attribute) {
  if (attribute < CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH ||
      attribute > CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH)
    return std::nullopt;
  return attribute - CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH;
}

CUresult write_cluster_side(Request& request, std::size_t axis, int value, const Resources& resources,
                            Settings& settings) {
  if (value < 0) return CUDA_ERROR_INVALID_VALUE;
  const auto side = static_cast<unsigned>(value);
  const auto& required = resources.clusters.required_blocks;
  if ((required && (*required)[axis] != side) || side > resources.clusters.most_blocks.value_or(side))
    return request.fail(CUDA_ERROR_INVALID_VALUE, "the kernel was compiled for clusters of another size");
  settings.cluster[axis] = side;
  return CUDA_SUCCESS;
}

CUresult read_kernel_attribute(int* output, CUfunction_attribute attribute, const Resources& resources,
                               const ptx::Program& program, const Symbol& symbol) {
  const auto give = [output](auto value) { return answer(output, static_cast<int>(value)); };
  if (const auto axis = cluster_axis_of(attribute)) return give(required_cluster(resources)[*axis]);
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return give(resources.most_threads);
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: return give(resources.footprint.shared_bytes);
    case CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES: return give(constant_bytes(program));
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: return give(resources.footprint.local_bytes);
    case CU_FUNC_ATTRIBUTE_NUM_REGS: return give(Resources::kRegisters);
    case CU_FUNC_ATTRIBUTE_PTX_VERSION: return give(program.units()[symbol.unit].outline.architecture);
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION: return give(kArchitecture);
    case CU_FUNC_ATTRIBUTE_CACHE_MODE_CA: return give(0);
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: return give(resources.most_dynamic_shared_bytes());
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
      return give(resources.settings.carveout_percent.value_or(-1));
    case CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET: return give(resources.clusters.are_explicit);
    case CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED:
      return give(resources.settings.allows_large_clusters.value_or(false));
    case CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
      return give(resources.settings.cluster_policy.value_or(CU_CLUSTER_SCHEDULING_POLICY_DEFAULT));
    default: return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult write_kernel_attribute(Request& request, CUfunction_attribute attribute, int value,
                                const Resources& resources, Settings& settings) {
  if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) {
    if (value < 0 || static_cast<std::size_t>(value) > resources.opt_in_shared_bytes()) {
      return request.fail(CUDA_ERROR_INVALID_VALUE, "the kernel can have up to " +
                                                        std::to_string(resources.opt_in_shared_bytes()) +
                                                        " bytes of dynamic shared memory");
    }
    settings.dynamic_shared_bytes = value;
    return CUDA_SUCCESS;
  }
  if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT && value >= -1 && value <= 100) {
    settings.carveout_percent = value;
    return CUDA_SUCCESS;
  }
  if (attribute == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED)
    return answer(&settings.allows_large_clusters, value != 0);
  if (attribute == CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE && value >= 0 &&
      value <= CU_CLUSTER_SCHEDULING_POLICY_LOAD_BALANCING) {
    return answer(&settings.cluster_policy, static_cast<CUclusterSchedulingPolicy>(value));
  }
  const auto axis = cluster_axis_of(attribute);
  return axis ? write_cluster_side(request, *axis, value, resources, settings) : CUDA_ERROR_INVALID_VALUE;
}

CUresult write_cache_preference(Settings& settings, CUfunc_cache preference) {
  if (!is_known(preference)) return CUDA_ERROR_INVALID_VALUE;
  settings.cache = preference;
  return CUDA_SUCCESS;
}

CUresult locate_parameter(const Symbol& kernel, std::size_t index, std::size_t* offset, std::size_t* bytes) {
  const auto& parameters = kernel.function->parameters;
  if (offset == nullptr || index >= parameters.size()) return CUDA_ERROR_INVALID_VALUE;
  if (bytes != nullptr) *bytes = parameters[index].size;
  return answer(offset, parameters[index].offset);
}

CUresult get_function_attribute(Request& request, int* output, CUfunction_attribute attribute,
                                CUfunction handle) {
  const auto found = request.function(handle);
  if (!found) return found.error();
  const Function& function = **found;
  return read_kernel_attribute(output, attribute, Resources{function}, function.instance->program(),
                               function.symbol);
}

CUresult set_function_attribute(Request& request, CUfunction handle, CUfunction_attribute attribute,
                                int value) {
  const auto function = request.function(handle);
  if (!function) return function.error();
  return write_kernel_attribute(request, attribute, value, Resources{**function}, (*function)->settings);
}

CUresult set_function_cache(Request& request, CUfunction handle, CUfunc_cache preference) {
  const auto function = request.function(handle);
  return function ? write_cache_preference((*function)->settings, preference) : function.error();
}

/// An H100's banks have one size, whatever is asked for.
CUresult set_function_bank_size(Request& request, CUfunction handle, CUsharedconfig size) {
  const auto function = request.function(handle);
  if (!function) return function.error();
  return size <= CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult get_function_parameter(Request& request, CUfunction handle, std::size_t index, std::size_t* offset,
                                std::size_t* bytes) {
  if (handle == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const auto function = request.function(handle);
  return function ? locate_parameter((*function)->symbol, index, offset, bytes) : function.error();
}

CUresult get_function_name(Request& request, const char** output, CUfunction handle) {
  if (handle == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const auto function = request.function(handle);
  return function ? answer(output, (*function)->name.c_str()) : function.error();
}

CUresult get_function_module(Request& request, CUmodule* output, CUfunction handle) {
  if (handle == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const auto function = request.function(handle);
  return function ? answer(output, (*function)->module) : function.error();
}

CUresult get_function_state(Request& request, CUfunctionLoadingState* output, CUfunction handle) {
  const auto function = request.function(handle);
  if (!function) return function.error();
  return answer(
      output, (*function)->is_loaded ? CU_FUNCTION_LOADING_STATE_LOADED : CU_FUNCTION_LOADING_STATE_UNLOADED);
}

CUresult load_function(Request& request, CUfunction handle) {
  const auto function = request.function(handle);
  if (!function) return function.error();
  (*function)->is_loaded = true;
  return CUDA_SUCCESS;
}

Found<Kernel> kernel_on(Request& request, CUkernel handle, CUdevice device) {
  return request.device(device).and_then([&](Device*) { return request.kernel(handle); });
}

ptx::Instance& instance_of(Request& request, const Kernel& kernel) {
  return *request.system.libraries.find(kernel.library)->unplaced;
}

CUresult get_kernel_attribute(Request& request, int* output, CUfunction_attribute attribute, CUkernel handle,
                              CUdevice device) {
  const auto found = kernel_on(request, handle, device);
  if (!found) return found.error();
  Kernel& kernel = **found;
  ptx::Instance& instance = instance_of(request, kernel);
  return read_kernel_attribute(output, attribute, Resources{instance, kernel.symbol, kernel.settings[device]},
                               instance.program(), kernel.symbol);
}

CUresult set_kernel_attribute(Request& request, CUfunction_attribute attribute, int value, CUkernel handle,
                              CUdevice device) {
  // The driver loads the library for this.
  if (const auto current = request.context(); current && (*current)->device == device) {
    if (const auto function = function_of(request, handle, (*current)->handle); !function)
      return function.error();
  }
  const auto found = kernel_on(request, handle, device);
  if (!found) return found.error();
  Kernel& kernel = **found;
  Settings& settings = kernel.settings[device];
  return write_kernel_attribute(request, attribute, value,
                                Resources{instance_of(request, kernel), kernel.symbol, settings}, settings);
}

CUresult set_kernel_cache(Request& request, CUkernel handle, CUfunc_cache preference, CUdevice device) {
  const auto kernel = kernel_on(request, handle, device);
  return kernel ? write_cache_preference((*kernel)->settings[device], preference) : kernel.error();
}

CUresult get_kernel_parameter(Request& request, Context& /*current*/, CUkernel handle, std::size_t index,
                              std::size_t* offset, std::size_t* bytes) {
  const auto kernel = request.kernel(handle);
  return kernel ? locate_parameter((*kernel)->symbol, index, offset, bytes) : kernel.error();
}

CUresult get_kernel_name(Request& request, const char** output, CUkernel handle) {
  if (handle == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const auto kernel = request.kernel(handle);
  return kernel ? answer(output, (*kernel)->name.c_str()) : kernel.error();
}

CUresult get_kernel_library(Request& request, CUlibrary* output, CUkernel handle) {
  const auto kernel = request.kernel(handle);
  return kernel ? answer(output, (*kernel)->library) : kernel.error();
}

CUresult get_kernel_function(Request& request, Context& current, CUfunction* output, CUkernel handle) {
  const auto function = function_of(request, handle, current.handle);
  return function ? answer(output, (*function)->handle) : function.error();
}

}  // namespace

void bind_function_calls(Bindings& bindings) {
  bindings.bind<get_function_attribute, Entry::cuFuncGetAttribute>();
  bindings.bind<set_function_attribute, Entry::cuFuncSetAttribute>();
  bindings.bind<set_function_cache, Entry::cuFuncSetCacheConfig>();
  bindings.bind<set_function_bank_size, Entry::cuFuncSetSharedMemConfig>();
  bindings.bind<get_function_parameter, Entry::cuFuncGetParamInfo>();
  bindings.bind<get_function_name, Entry::cuFuncGetName>();
  bindings.bind<get_function_module, Entry::cuFuncGetModule>();
  bindings.bind<get_function_state, Entry::cuFuncIsLoaded>();
  bindings.bind<load_function, Entry::cuFuncLoad>();
  bindings.bind<get_kernel_attribute, Entry::cuKernelGetAttribute>();
  bindings.bind<set_kernel_attribute, Entry::cuKernelSetAttribute>();
  bindings.bind<set_kernel_cache, Entry::cuKernelSetCacheConfig>();
  bindings.bind<get_kernel_parameter, Entry::cuKernelGetParamInfo>();
  bindings.bind<get_kernel_name, Entry::cuKernelGetName>();
  bindings.bind<get_kernel_library, Entry::cuKernelGetLibrary>();
  bindings.bind<get_kernel_function, Entry::cuKernelGetFunction>();
}

}  // namespace misfire::fake
