// The deprecated launches, whose block, shared memory and parameters are set on the function beforehand.
#include "api/bind.h"
#include "api/capture_rules.h"
#include "api/execution/launch_shape.h"
#include "api/execution/launching.h"

#include <algorithm>

namespace misfire::fake {
namespace {

Found<PresetLaunch> preset_of(Request& request, CUfunction handle) {
  return request.function(handle).map([](Function* function) { return &function->preset; });
}

CUresult set_block_shape(Request& request, CUfunction handle, int x, int y, int z) {
  const auto preset = preset_of(request, handle);
  if (!preset) return preset.error();
  const Extent block{static_cast<unsigned>(x), static_cast<unsigned>(y), static_cast<unsigned>(z)};
  const CUresult code = check_device_limits(request, {}, block);
  if (code == CUDA_SUCCESS) (*preset)->block = {block.x, block.y, block.z};
  return code;
}

CUresult set_shared_size(Request& request, CUfunction handle, unsigned bytes) {
  const auto function = request.function(handle);
  if (!function) return function.error();
  if (bytes > Resources{**function}.most_dynamic_shared_bytes()) return CUDA_ERROR_INVALID_VALUE;
  return answer(&(*function)->preset.shared_bytes, bytes);
}

CUresult set_parameter_size(Request& request, CUfunction handle, unsigned bytes) {
  const auto preset = preset_of(request, handle);
  if (!preset) return preset.error();
  return bytes > ptx::kMaxParameterBytes ? CUDA_ERROR_INVALID_VALUE
                                         : answer(&(*preset)->parameter_bytes, bytes);
}

CUresult set_parameter_bytes(Request& request, CUfunction handle, int offset, void* value, unsigned bytes) {
  const auto preset = preset_of(request, handle);
  if (!preset) return preset.error();
  const std::size_t start = static_cast<unsigned>(offset);
  if (start + bytes > ptx::kMaxParameterBytes || (value == nullptr && bytes != 0))
    return CUDA_ERROR_INVALID_VALUE;
  std::vector<std::byte>& parameters = (*preset)->parameters;
  parameters.resize(std::max(parameters.size(), start + bytes));
  std::copy_n(static_cast<const std::byte*>(value), bytes, parameters.data() + start);
  return CUDA_SUCCESS;
}

template <class Number>
CUresult set_parameter(Request& request, CUfunction handle, int offset, Number value) {
  return set_parameter_bytes(request, handle, offset, &value, sizeof value);
}

CUresult launch_grid_on_stream(Request& request, CUfunction handle, int width, int height,
                               CUstream stream_handle) {
  const auto function = request.function(handle);
  if (!function) return function.error();
  const auto stream = request.stream(stream_handle);
  if (!stream) return stream.error();
  if ((*stream)->capture != nullptr) {
    return spoil(request, *(*stream)->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                 "the deprecated launches cannot be captured");
  }

  const PresetLaunch& preset = (*function)->preset;
  // What lies past the size that was set reaches the kernel as zeros.
  std::size_t bytes = std::max(preset.parameter_bytes, (*function)->declaration().parameter_bytes);
  std::vector<std::byte> packed(bytes);
  std::copy_n(preset.parameters.begin(), std::min(preset.parameters.size(), preset.parameter_bytes),
              packed.begin());
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, packed.data(), CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                   CU_LAUNCH_PARAM_END};
  const CUlaunchConfig config{static_cast<unsigned>(width),
                              static_cast<unsigned>(height),
                              1,
                              preset.block[0],
                              preset.block[1],
                              preset.block[2],
                              preset.shared_bytes,
                              stream_handle};
  return queue_launch(request, config, false, handle, nullptr, extra);
}

CUresult launch_grid(Request& request, CUfunction handle, int width, int height) {
  return launch_grid_on_stream(request, handle, width, height, CU_STREAM_LEGACY);
}

CUresult launch_one_block(Request& request, CUfunction handle) { return launch_grid(request, handle, 1, 1); }

}  // namespace

void bind_old_launch_calls(Bindings& bindings) {
  bindings.bind<set_block_shape, Entry::cuFuncSetBlockShape>();
  bindings.bind<set_shared_size, Entry::cuFuncSetSharedSize>();
  bindings.bind<set_parameter_size, Entry::cuParamSetSize>();
  bindings.bind<set_parameter<unsigned>, Entry::cuParamSeti>();
  bindings.bind<set_parameter<float>, Entry::cuParamSetf>();
  bindings.bind<set_parameter_bytes, Entry::cuParamSetv>();
  bindings.bind<launch_one_block, Entry::cuLaunch>();
  bindings.bind<launch_grid, Entry::cuLaunchGrid>();
  bindings.bind<launch_grid_on_stream, Entry::cuLaunchGridAsync>();
}

}  // namespace misfire::fake
