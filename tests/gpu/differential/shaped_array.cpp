#include "shaped_array.h"

#include <fmt/core.h>

namespace misfire::differential {
namespace {

constexpr std::string_view kShapeKernel = R"(
.version 8.1
.target sm_75
.address_size 64
.visible .entry use(.param .u64 places, .param .u64 output, .param .u64 handle) {{
  .reg .b64 from, to, t, q<2>;
  .reg .b32 thread, x, y, z, layer, level, u, v, w, r, g, b, a;
  .reg .b16 h<4>;
  mov.u32 thread, %tid.x;
  ld.param.u64 from, [places];
  ld.param.u64 to, [output];
  ld.param.u64 t, [handle];
  mad.wide.u32 from, thread, 32, from;
  mad.wide.u32 to, thread, 16, to;
  ld.global.v4.b32 {{x, y, z, layer}}, [from];
  ld.global.v4.b32 {{level, u, v, w}}, [from + 16];
  ld.global.v4.b32 {{r, g, b, a}}, [to];
  {};
  st.global.v4.b32 [to], {{r, g, b, a}};
}})";

}  // namespace

Case shape_case(std::string name, std::string_view instruction) {
  return {.name = std::move(name),
          .ptx = fmt::format(kShapeKernel, instruction),
          .kernel = "use",
          .output_bytes = kShapeResultBytes};
}

void launch_on_object(Stage stage, std::uint64_t object) {
  CUdeviceptr places = stage.input + kShapeTexelWords * 4;
  void* parameters[] = {&places, &stage.output, &object};
  require(
      stage.cu.cuLaunchKernel(stage.kernel, 1, 1, 1, kShapeThreads, 1, 1, 0, nullptr, parameters, nullptr),
      "cuLaunchKernel");
}

std::size_t copy_array(const Driver& cu, CUarray array, CUdeviceptr memory, std::size_t texel_bytes,
                       Toward toward) {
  CUDA_ARRAY3D_DESCRIPTOR descriptor{};
  require(cu.cuArray3DGetDescriptor(&descriptor, array), "cuArray3DGetDescriptor");
  CUDA_MEMCPY3D copy{.srcMemoryType = CU_MEMORYTYPE_DEVICE, .dstMemoryType = CU_MEMORYTYPE_ARRAY};
  if (toward == Toward::memory) std::swap(copy.srcMemoryType, copy.dstMemoryType);
  copy.srcArray = copy.dstArray = array;
  copy.srcDevice = copy.dstDevice = memory;
  copy.srcPitch = copy.dstPitch = copy.WidthInBytes = descriptor.Width * texel_bytes;
  copy.srcHeight = copy.dstHeight = copy.Height = std::max<std::size_t>(descriptor.Height, 1);
  copy.Depth = std::max<std::size_t>(descriptor.Depth, 1);
  require(cu.cuMemcpy3D(&copy), "cuMemcpy3D");
  return copy.WidthInBytes * copy.Height * copy.Depth;
}

}  // namespace misfire::differential
