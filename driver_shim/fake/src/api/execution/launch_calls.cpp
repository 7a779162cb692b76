// Kernel launches.
#include "api/bind.h"
#include "api/call_checks.h"
#include "api/capture_rules.h"
#include "api/execution/launch_events.h"
#include "api/execution/launch_shape.h"
#include "api/execution/launching.h"
#include "api/modules/loading.h"

#include <misfire/ptx/image.h>

#include <algorithm>

namespace misfire::fake {
namespace {

CUresult gather_parameters(const ptx::Function& kernel, void** pointers, std::vector<std::byte>& buffer) {
  for (std::size_t index = 0; const ptx::Variable& parameter : kernel.parameters) {
    if (pointers == nullptr || pointers[index] == nullptr) return CUDA_ERROR_INVALID_VALUE;
    std::copy_n(static_cast<const std::byte*>(pointers[index++]), parameter.size,
                buffer.data() + parameter.offset);
  }
  return CUDA_SUCCESS;
}

CUresult copy_packed_parameters(void** extra, std::vector<std::byte>& buffer, bool is_in_graph) {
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
  if ((*size == 0 && !buffer.empty()) || *size > ptx::kMaxParameterBytes) return CUDA_ERROR_INVALID_VALUE;
  if (*size > buffer.size())
    return is_in_graph ? CUDA_ERROR_INVALID_VALUE : CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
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
                 "-gencode arch=compute_75,code=compute_75 or misfire build, or compile with -lineinfo"}};
}

void announce_skip(System& system, const std::string& name, const std::string& cause) {
  system.checks.note_skipped_kernel();
  if (!system.skipped_kernels.insert(name).second) return;
  system.outbox.say(kernel_title(name) + " is skipped, so what it would write is missing: " + cause);
  system.outbox.tell(system.options.on_skipped_kernel, name);
}

CUresult choose_what_runs(Request& request, Launch& launch) {
  System& system = request.system;
  const std::string& name = launch.function->name;
  if (const auto stand_in = system.stand_ins.find(name); stand_in != system.stand_ins.end()) {
    launch.stand_in = stand_in->second;
  } else if (auto code = code_of(*launch.function)) {
    launch.code = std::move(*code);
  } else if (system.options.skip_unrunnable_kernels) {
    announce_skip(system, name, code.error().message);
  } else {
    system.outbox.tell(system.options.on_refused_kernel, name);
    // The PTX passed the checks at its load, so even what the decoder takes for a mistake may be valid.
    return request.report(CUDA_ERROR_NOT_SUPPORTED,
                          kernel_title(name) + " cannot be run: " + code.error().message);
  }
  return CUDA_SUCCESS;
}

CUresult take_parameters(Request& request, Launch& launch, void** pointers, void** extra, bool is_in_graph) {
  if (pointers != nullptr && extra != nullptr) return CUDA_ERROR_INVALID_VALUE;
  const CUresult code = extra != nullptr
                            ? copy_packed_parameters(extra, launch.parameters, is_in_graph)
                            : gather_parameters(launch.function->declaration(), pointers, launch.parameters);
  if (code == CUDA_SUCCESS) return code;
  return request.fail(code, "the parameters do not fit kernel " + launch.function->name);
}

Launch launch_of(Function& function, const CUlaunchConfig& config) {
  function.is_loaded = true;
  return {.function = function.shared_from_this(),
          .grid = {config.gridDimX, config.gridDimY, config.gridDimZ},
          .block = {config.blockDimX, config.blockDimY, config.blockDimZ},
          .shared_bytes = config.sharedMemBytes,
          .parameters = std::vector(function.declaration().parameter_bytes, Storage::kPattern)};
}

CUresult launch_on(Request& request, Stream& stream, Launch launch, const LaunchAttributes& attributes,
                   void** pointers, void** extra) {
  const bool is_captured = stream.capture != nullptr;
  const auto invalidating = [&stream](CUresult code) {
    invalidate_capture_of(stream);
    return code;
  };
  CUresult code = check_device_limits(request, launch.grid, launch.block);
  if (code != CUDA_SUCCESS) return invalidating(code);
  code = take_parameters(request, launch, pointers, extra, is_captured);
  if (code != CUDA_SUCCESS) return code;
  code = check_kernel_limits(request, launch, attributes, is_captured, stream.green);
  if (code != CUDA_SUCCESS) return invalidating(code);
  const OrError<LaunchEvents> events = LaunchEvents::find(request, stream, attributes);
  if (!events) return invalidating(events.error());
  code = attributes.is_updatable_from_device ? request.unmodelled("kernel nodes that the device updates")
                                             : choose_what_runs(request, launch);
  if (code != CUDA_SUCCESS) return invalidating(code);
  events->enqueue(request, stream, std::move(launch));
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

CUresult launch_configured(Request& request, const CUlaunchConfig* config, CUfunction function,
                           void** pointers, void** extra) {
  if (config == nullptr) return CUDA_ERROR_INVALID_VALUE;
  return queue_launch(request, *config, false, function, pointers, extra);
}

}  // namespace

OrError<Launch> prepare_launch(Request& request, Function& function, const CUlaunchConfig& config,
                               bool is_cooperative, void** pointers, void** extra) {
  Launch launch = launch_of(function, config);
  CUresult code = check_device_limits(request, launch.grid, launch.block);
  if (code == CUDA_SUCCESS) code = take_parameters(request, launch, pointers, extra, true);
  if (code == CUDA_SUCCESS)
    code = check_kernel_limits(request, launch, {.is_cooperative = is_cooperative}, true);
  if (code == CUDA_SUCCESS) code = choose_what_runs(request, launch);
  if (code != CUDA_SUCCESS) return tl::unexpected{code};
  return launch;
}

CUresult queue_launch(Request& request, const CUlaunchConfig& config, bool is_cooperative, CUfunction handle,
                      void** pointers, void** extra) {
  Found<Stream> stream = request.stream(config.hStream);
  if (!stream) return stream.error();
  const auto function = function_or_kernel(request, handle, (*stream)->context);
  if (!function) return function.error();
  // Finding a library's function may have waited.
  if ((*function)->handle != handle) stream = request.stream(config.hStream);
  if (!stream) return stream.error();
  if ((*function)->context != (*stream)->context) {
    check_mixed_contexts(request, "a kernel", (*function)->context, (*stream)->context);
    return request.fail(CUDA_ERROR_INVALID_HANDLE, "the kernel and the stream belong to different contexts");
  }

  OrError<LaunchAttributes> attributes =
      read_launch_attributes(request, config, (*stream)->capture != nullptr);
  if (!attributes) return attributes.error();
  attributes->is_cooperative |= is_cooperative;
  const CUresult code =
      launch_on(request, **stream, launch_of(**function, config), *attributes, pointers, extra);
  if (code == CUDA_SUCCESS && (*stream)->capture != nullptr) {
    const Graphs& graphs = request.system.graphs;
    give_attributes_to_node(*graphs.nodes.find((*stream)->tips.front()), graphs, config, is_cooperative);
  }
  return code;
}

void bind_launch_calls(Bindings& bindings) {
  bindings.bind<launch_kernel, Entry::cuLaunchKernel>();
  bindings.bind<launch_cooperative, Entry::cuLaunchCooperativeKernel>();
  bindings.bind<launch_configured, Entry::cuLaunchKernelEx>();
}

}  // namespace misfire::fake
