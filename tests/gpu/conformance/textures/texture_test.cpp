// Texture objects. What kernels read from them is in the differential suite.
#include "gpu/conformance/harness.h"

namespace misfire::conformance {
namespace {

CUDA_RESOURCE_DESC pitched_resource(CUdeviceptr address) {
  CUDA_RESOURCE_DESC resource{.resType = CU_RESOURCE_TYPE_PITCH2D};
  resource.res.pitch2D = {address, CU_AD_FORMAT_UNSIGNED_INT8, 2, 20, 10, 64};
  return resource;
}

CONFORMANCE(TextureObjects, KeepTheirDescriptions) {
  const Gpu gpu{cu};
  const CUDA_RESOURCE_DESC resource = pitched_resource(gpu.buffer);
  const CUDA_TEXTURE_DESC sampling{.addressMode = {CU_TR_ADDRESS_MODE_BORDER, CU_TR_ADDRESS_MODE_CLAMP},
                                   .filterMode = CU_TR_FILTER_MODE_LINEAR,
                                   .flags = CU_TRSF_READ_AS_INTEGER};
  CUtexObject texture = 0;
  SUCCEEDS(cu.cuTexObjectCreate(&texture, &resource, &sampling, nullptr));
  HOLDS(texture != 0);
  CUDA_RESOURCE_DESC kept{};
  CUDA_TEXTURE_DESC kept_sampling{};
  CUDA_RESOURCE_VIEW_DESC view{};
  SUCCEEDS(cu.cuTexObjectGetResourceDesc(&kept, texture));
  HOLDS(kept.resType == CU_RESOURCE_TYPE_PITCH2D && kept.res.pitch2D.devPtr == gpu.buffer);
  ANSWERS(kept.res.pitch2D.width, 20);
  SUCCEEDS(cu.cuTexObjectGetTextureDesc(&kept_sampling, texture));
  ANSWERS(kept_sampling.addressMode[0], CU_TR_ADDRESS_MODE_BORDER);
  ANSWERS(kept_sampling.flags, CU_TRSF_READ_AS_INTEGER);
  SUCCEEDS(cu.cuTexObjectGetResourceViewDesc(&view, texture));
  ANSWERS(view.width, 0);
  gpu.occupy(gpu.blocking);
  SUCCEEDS(cu.cuTexObjectDestroy(texture));
  ANSWERS(cu.cuStreamQuery(gpu.blocking), CUDA_ERROR_NOT_READY);
  ANSWERS(cu.cuTexObjectGetResourceDesc(&kept, texture), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(cu.cuTexObjectDestroy(texture));
  SUCCEEDS(cu.cuTexObjectDestroy(0));
}

CONFORMANCE(TextureObjects, AreChecked) {
  const Gpu gpu{cu};
  CUtexObject texture = 0;
  CUDA_TEXTURE_DESC sampling{};
  const auto pitched = [&](auto change) {
    CUDA_RESOURCE_DESC resource = pitched_resource(gpu.buffer);
    change(resource.res.pitch2D);
    return cu.cuTexObjectCreate(&texture, &resource, &sampling, nullptr);
  };
  const auto linear = [&](CUdeviceptr address, std::size_t bytes) {
    CUDA_RESOURCE_DESC resource{.resType = CU_RESOURCE_TYPE_LINEAR};
    resource.res.linear = {address, CU_AD_FORMAT_FLOAT, 1, bytes};
    return cu.cuTexObjectCreate(&texture, &resource, &sampling, nullptr);
  };
  ANSWERS(pitched([](auto& r) { r.devPtr += 256; }), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(pitched([](auto& r) { r.devPtr = 0; }), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(pitched([](auto& r) { r.pitchInBytes = 48; }), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(pitched([](auto& r) { r.numChannels = 3; }), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(pitched([](auto& r) { r.format = {}; }), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(pitched([](auto& r) { r.height = 65537; }), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(pitched([](auto& r) { r.pitchInBytes = 32; }));
  SUCCEEDS(pitched([](auto& r) { r.height = 60000; }));
  SUCCEEDS(pitched([](auto& r) { r.width = 0; }));
  SUCCEEDS(linear(gpu.buffer + 512, 10));
  SUCCEEDS(linear(gpu.buffer, 1 << 24));
  ANSWERS(linear(gpu.buffer + 4, 16), CUDA_ERROR_INVALID_VALUE);
  const CUDA_RESOURCE_DESC no_array{.resType = CU_RESOURCE_TYPE_ARRAY};
  ANSWERS(cu.cuTexObjectCreate(&texture, &no_array, &sampling, nullptr), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuTexObjectCreate(&texture, nullptr, &sampling, nullptr), CUDA_ERROR_INVALID_VALUE);
  sampling.flags = 1 << 20;
  ANSWERS(linear(gpu.buffer, 16), CUDA_ERROR_INVALID_VALUE);
}

/// Gives the first error of loading, launching and waiting for a kernel that has this instruction and
/// `handle`.
CUresult run_on_texture(const Gpu& gpu, const std::string& instruction, CUtexObject handle) {
  const std::string text =
      ".version 8.0\n.target sm_75\n.address_size 64\n"
      ".entry look(.param .u64 handle) { .reg .b64 t; .reg .b32 r<4>; ld.param.u64 t, [handle]; mov.b32 r0, "
      "0x49000000;" +
      instruction + "; }";
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  void* parameters[] = {&handle};
  CUresult code = gpu.cu.cuModuleLoadData(&module, text.c_str());
  if (code == CUDA_SUCCESS) code = gpu.cu.cuModuleGetFunction(&kernel, module, "look");
  if (code == CUDA_SUCCESS) code = gpu.launch(kernel, nullptr, parameters);
  return code == CUDA_SUCCESS ? gpu.cu.cuCtxSynchronize() : code;
}

constexpr const char* kFarLookup = "tex.2d.v4.f32.f32 {r0, r1, r2, r3}, [t, {r0, r0}]";

/// The surface has four rows of four words.
CUresult run_on_surface(const Driver& cu, const std::string& instruction) {
  const Gpu gpu{cu};
  const CUDA_ARRAY3D_DESCRIPTOR words{4, 4, 0, CU_AD_FORMAT_UNSIGNED_INT32, 1, CUDA_ARRAY3D_SURFACE_LDST};
  CUDA_RESOURCE_DESC resource{.resType = CU_RESOURCE_TYPE_ARRAY};
  CUsurfObject surface = 0;
  SUCCEEDS(cu.cuArray3DCreate(&resource.res.array.hArray, &words));
  SUCCEEDS(cu.cuSurfObjectCreate(&surface, &resource));
  return run_on_texture(gpu, instruction, surface);
}

CONFORMANCE(SurfaceObjects, FaultAKernelThatLeavesThem) {
  ANSWERS(run_on_surface(cu, "mov.b32 r1, 0; mov.b32 r2, 4; sust.b.2d.b32.trap [t, {r1, r2}], r0"),
          CUDA_ERROR_ILLEGAL_ADDRESS);
}

CONFORMANCE(SurfaceObjects, FaultAMisalignedAccessInAnyMode) {
  ANSWERS(run_on_surface(cu, "mov.b32 r1, 1; sust.b.2d.b32.zero [t, {r1, r1}], r0"),
          CUDA_ERROR_MISALIGNED_ADDRESS);
}

TEST(TextureObjectsOnFake, FaultAKernelOnceTheirMemoryIsFreed) {
  ask_fake([](const Driver& cu) {
    const Gpu gpu{cu};
    const CUDA_RESOURCE_DESC resource = pitched_resource(gpu.buffer);
    const CUDA_TEXTURE_DESC sampling{};
    CUtexObject texture = 0;
    SUCCEEDS(cu.cuTexObjectCreate(&texture, &resource, &sampling, nullptr));
    SUCCEEDS(run_on_texture(gpu, kFarLookup, texture));
    SUCCEEDS(cu.cuMemFree(gpu.buffer));
    ANSWERS(run_on_texture(gpu, kFarLookup, texture), CUDA_ERROR_ILLEGAL_ADDRESS);
  });
}

TEST(TextureObjectsOnFake, HaveToExistAndCannotBeMultiSampled) {
  ask_fake([](const Driver& cu) {
    const Gpu gpu{cu};
    ANSWERS(run_on_texture(gpu, "tex.2dms.v4.f32.s32 {r0, r1, r2, r3}, [t, {r0, r0, r0, r0}]", 1),
            CUDA_ERROR_NOT_SUPPORTED);
    ANSWERS(run_on_texture(gpu, kFarLookup, 1), CUDA_ERROR_ILLEGAL_ADDRESS);
  });
}

}  // namespace
}  // namespace misfire::conformance
