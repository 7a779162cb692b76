// Kernel launches.
#include "api/bind.h"
#include "api/execution/launching.h"
#include "api/modules/loading.h"
#include "code/resources.h"

#include <misfire/ptx/image.h>

#include <algorithm>

namespace misfire::fake {
namespace {

constexpr Extent kLargestGrid{device_limit(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X),
                              device_limit(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
                              device_limit(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)};
constexpr Extent kLargestBlock{device_limit(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X),
                               device_limit(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                               device_limit(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)};

bool fits_within(Extent size, Extent limit) {
  return size.x >= 1 && size.x <= limit.x && size.y >= 1 && size.y <= limit.y && size.z >= 1 &&
         size.z <= limit.z;
}

std::string shape_text(Extent size) {
  return std::to_string(size.x) + " x " + std::to_string(size.y) + " x " + std::to_string(size.z);
}

CUresult check_shape(Request& request, const Launch& launch, bool is_cooperative) {
  const auto [grid, block] = std::pair{launch.grid, launch.block};
  if (!fits_within(grid, kLargestGrid) || !fits_within(block, kLargestBlock) ||
      block.x * block.y * block.z > kMostThreads) {
    return request.fail(CUDA_ERROR_INVALID_VALUE, "the device cannot run a grid of " + shape_text(grid) +
                                                      " blocks of " + shape_text(block) + " threads");
  }
  const Function& function = *launch.function;
  const auto refuse = [&](const std::string& why, CUresult code = CUDA_ERROR_INVALID_VALUE) {
    return request.fail(code, "kernel " + function.name + " " + why);
  };
  const Resources resources{function};
  const unsigned threads = block.x * block.y * block.z;
  const auto& required = function.declaration().required_threads;
  if (required && *required != ptx::Function::Threads{block.x, block.y, block.z}) {
    return refuse("requires blocks of " + shape_text({(*required)[0], (*required)[1], (*required)[2]}) +
                  " threads, not " + shape_text(block));
  }
  if (threads > resources.most_threads) {
    return refuse("allows " + std::to_string(resources.most_threads) + " threads in a block, not " +
                  std::to_string(threads));
  }
  if (launch.shared_bytes > resources.most_dynamic_shared_bytes()) {
    return refuse("allows " + std::to_string(resources.most_dynamic_shared_bytes()) +
                  " bytes of dynamic shared memory, not " + std::to_string(launch.shared_bytes));
  }
  if (!is_cooperative) return CUDA_SUCCESS;
  const unsigned resident = kMultiprocessors * resources.resident_blocks(threads, launch.shared_bytes);
  if (std::uint64_t{grid.x} * grid.y * grid.z <= resident) return CUDA_SUCCESS;
  return refuse("can have " + std::to_string(resident) + " blocks running at once, not " + shape_text(grid),
                CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
}

CUresult gather_parameters(const ptx::Function& kernel, void** pointers, std::vector<std::byte>& buffer) {
  for (std::size_t index = 0; const ptx::Variable& parameter : kernel.parameters) {
    if (pointers == nullptr || pointers[index] == nullptr) return CUDA_ERROR_INVALID_VALUE;
    std::copy_n(static_cast<const std::byte*>(pointers[index++]), parameter.size,
                buffer.data() + parameter.offset);
  }
  return CUDA_SUCCESS;
}

CUresult copy_packed_parameters(void** extra, std::vector<std::byte>& buffer) {
  const std::byte* packed = nullptr;
  const std::size_t* size = nullptr;
  for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) {
      packed = static_cast<const std::byte*>(extra[1]);
    } else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) {
      size = static_cast<const std::size_t*>(extra[1]);
    } else {
      return CUDA_ERROR_INVALID_VALUE;
    }
  }
  if (packed == nullptr || size == nullptr) return buffer.empty() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
  if (*size > buffer.size()) return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
  std::copy_n(packed, *size, buffer.data());
  return CUDA_SUCCESS;
}

ptx::Result<std::shared_ptr<const ptx::Code>> code_of(const Function& function) {
  if (!ptx::stands_for_machine_code(function.instance->program().units()[function.symbol.unit].text)) {
    return function.instance->decode(function.symbol);
  }
  return tl::unexpected{
      ptx::Error{ptx::Error::Code::not_supported,
                 "its image has machine code and no PTX for this device; add PTX, as with nvcc "
                 "-gencode arch=compute_75,code=compute_75 or misfire build"}};
}

void announce_skip(System& system, const std::string& name, const std::string& cause) {
  system.checks.note_skipped_kernel();
  if (!system.skipped_kernels.insert(name).second) return;
  system.outbox.say("kernel " + name + " is skipped, so what it would write is missing: " + cause);
  system.outbox.tell(system.options.on_skipped_kernel, name);
}

CUresult choose_what_runs(Request& request, Launch& launch) {
  System& system = request.system;
  const std::string& name = launch.function->name;
  if (const auto stand_in = system.stand_ins.find(name); stand_in != system.stand_ins.end()) {
    launch.stand_in = stand_in->second;
  } else if (auto code = code_of(*launch.function)) {
    launch.code = std::move(*code);
  } else if (system.options.skip_unrunnable_kernels && code.error().code == ptx::Error::Code::not_supported) {
    announce_skip(system, name, code.error().message);
  } else {
    system.outbox.tell(system.options.on_refused_kernel, name);
    return request.report(static_cast<CUresult>(code.error().code),
                          "kernel " + name + " cannot be run: " + code.error().message);
  }
  return CUDA_SUCCESS;
}

OrError<Launch> launch_for(Request& request, const Stream& stream, const CUlaunchConfig& config,
                           bool is_cooperative, CUfunction handle, void** pointers, void** extra) {
  const auto function = function_or_kernel(request, handle, stream.context);
  if (!function) return tl::unexpected{function.error()};
  if ((*function)->context != stream.context) {
    return tl::unexpected{
        request.fail(CUDA_ERROR_INVALID_HANDLE, "the kernel and the stream belong to different contexts")};
  }
  return prepare_launch(request, **function, config, is_cooperative, pointers, extra);
}

CUresult queue_launch(Request& request, const CUlaunchConfig& config, bool is_cooperative, CUfunction handle,
                      void** pointers, void** extra) {
  const auto found = request.stream(config.hStream);
  if (!found) return found.error();
  Stream& stream = **found;
  auto launch = launch_for(request, stream, config, is_cooperative, handle, pointers, extra);
  if (!launch) {
    if (stream.capture != nullptr) stream.capture->is_invalidated = true;
    return launch.error();
  }
  request.enqueue(stream, std::move(*launch));
  return CUDA_SUCCESS;
}

CUresult launch_kernel(Request& request, CUfunction function, unsigned grid_x, unsigned grid_y,
                       unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z,
                       unsigned shared_bytes, CUstream stream, void** pointers, void** extra) {
  return queue_launch(request,
                      {grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream, nullptr, 0},
                      false, function, pointers, extra);
}

CUresult launch_cooperative(Request& request, CUfunction function, unsigned grid_x, unsigned grid_y,
                            unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z,
                            unsigned shared_bytes, CUstream stream, void** pointers) {
  return queue_launch(request,
                      {grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream, nullptr, 0},
                      true, function, pointers, nullptr);
}

/// Whether the attribute affects only how fast the kernel runs. One that may start early need not.
bool is_hint(const CUlaunchAttribute& attribute) {
  switch (attribute.id) {
    case CU_LAUNCH_ATTRIBUTE_IGNORE:
    case CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW:
    case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION:
    case CU_LAUNCH_ATTRIBUTE_PRIORITY:
    case CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT: return true;
    default: return false;
  }
}

CUresult launch_configured(Request& request, const CUlaunchConfig* config, CUfunction function,
                           void** pointers, void** extra) {
  if (config == nullptr || (config->numAttrs != 0 && config->attrs == nullptr))
    return CUDA_ERROR_INVALID_VALUE;
  bool is_cooperative = false;
  for (const CUlaunchAttribute& attribute : std::span{config->attrs, config->numAttrs}) {
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) {
      is_cooperative = attribute.value.cooperative != 0;
    } else if (!is_hint(attribute)) {
      return request.unmodelled("launch attribute " + std::to_string(attribute.id));
    }
  }
  return queue_launch(request, *config, is_cooperative, function, pointers, extra);
}

}  // namespace

OrError<Launch> prepare_launch(Request& request, Function& function, const CUlaunchConfig& config,
                               bool is_cooperative, void** pointers, void** extra) {
  function.is_loaded = true;
  if (pointers != nullptr && extra != nullptr) return tl::unexpected{CUDA_ERROR_INVALID_VALUE};
  Launch launch{.function = function.shared_from_this(),
                .grid = {config.gridDimX, config.gridDimY, config.gridDimZ},
                .block = {config.blockDimX, config.blockDimY, config.blockDimZ},
                .shared_bytes = config.sharedMemBytes,
                .parameters = std::vector(function.declaration().parameter_bytes, Storage::kPattern)};
  CUresult code = check_shape(request, launch, is_cooperative);
  if (code != CUDA_SUCCESS) return tl::unexpected{code};
  code = extra != nullptr ? copy_packed_parameters(extra, launch.parameters)
                          : gather_parameters(function.declaration(), pointers, launch.parameters);
  if (code != CUDA_SUCCESS) {
    return tl::unexpected{request.fail(code, "the parameters do not fit kernel " + function.name)};
  }
  code = choose_what_runs(request, launch);
  if (code != CUDA_SUCCESS) return tl::unexpected{code};
  return launch;
}

void bind_launch_calls(Bindings& bindings) {
  bindings.bind<launch_kernel, Entry::cuLaunchKernel>();
  bindings.bind<launch_cooperative, Entry::cuLaunchCooperativeKernel>();
  bindings.bind<launch_configured, Entry::cuLaunchKernelEx>();
}

}  // namespace misfire::fake
