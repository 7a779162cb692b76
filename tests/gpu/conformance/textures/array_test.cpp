// Layered, cube and mipmapped arrays, and the surfaces and views of them.
#include "gpu/conformance/harness.h"

#include <array>
#include <string>

namespace misfire::conformance {
namespace {

constexpr unsigned kLayers = CUDA_ARRAY3D_LAYERED;
constexpr unsigned kCubeMap = CUDA_ARRAY3D_CUBEMAP;
constexpr unsigned kForSurfaces = CUDA_ARRAY3D_SURFACE_LDST;
constexpr unsigned kForGathering = CUDA_ARRAY3D_TEXTURE_GATHER;

using Sides = std::array<std::size_t, 3>;

CUDA_ARRAY3D_DESCRIPTOR floats_in(const Sides& sides, unsigned flags = 0) {
  return {sides[0], sides[1], sides[2], CU_AD_FORMAT_FLOAT, 1, flags};
}

CUDA_RESOURCE_DESC plain_array_resource(const Driver& cu, const CUDA_ARRAY3D_DESCRIPTOR& descriptor) {
  CUDA_RESOURCE_DESC resource{.resType = CU_RESOURCE_TYPE_ARRAY};
  SUCCEEDS(cu.cuArray3DCreate(&resource.res.array.hArray, &descriptor));
  return resource;
}

CUDA_RESOURCE_DESC mipmapped_resource(const Driver& cu, const CUDA_ARRAY3D_DESCRIPTOR& descriptor,
                                      unsigned levels) {
  CUDA_RESOURCE_DESC resource{.resType = CU_RESOURCE_TYPE_MIPMAPPED_ARRAY};
  SUCCEEDS(cu.cuMipmappedArrayCreate(&resource.res.mipmap.hMipmappedArray, &descriptor, levels));
  return resource;
}

CONFORMANCE(ArrayShapes, HaveToSuitTheirFlags) {
  const Gpu gpu{cu};
  enum Allowed { never, unless_mipmapped, always };
  const std::tuple<Sides, unsigned, Allowed> cases[] = {{{8, 0, 6}, kLayers, always},
                                                        {{8, 8, 0}, kLayers, never},
                                                        {{8, 0, 6}, 0, never},
                                                        {{8, 8, 6}, kCubeMap, always},
                                                        {{8, 4, 6}, kCubeMap, never},
                                                        {{8, 8, 12}, kCubeMap, never},
                                                        {{8, 8, 12}, kCubeMap | kLayers, always},
                                                        {{8, 8, 7}, kCubeMap | kLayers, never},
                                                        {{8, 1, 0}, kForGathering, always},
                                                        {{8, 0, 0}, kForGathering, never},
                                                        {{8, 8, 6}, kForGathering | kLayers, never},
                                                        {{32769, 2, 0}, kForGathering, never},
                                                        {{32768, 0, 0}, kForSurfaces, always},
                                                        {{32769, 0, 0}, kForSurfaces, never},
                                                        {{32769, 0, 0}, 0, unless_mipmapped},
                                                        {{2, 65536, 0}, kForSurfaces, unless_mipmapped},
                                                        {{2, 2, 32768}, 0, always},
                                                        {{2, 2, 16385}, kForSurfaces, never},
                                                        {{32768, 2, 2}, kLayers, always},
                                                        {{32769, 2, 2}, kLayers, never},
                                                        {{2, 0, 2048}, kLayers, always},
                                                        {{2, 2, 2049}, kLayers, never},
                                                        {{2, 2, 2046}, kCubeMap | kLayers, always},
                                                        {{2, 2, 2052}, kCubeMap | kLayers, never}};
  for (const auto& [sides, flags, allowed] : cases) {
    SCOPED_TRACE(testing::PrintToString(sides) + " with flags " + std::to_string(flags));
    const CUDA_ARRAY3D_DESCRIPTOR wanted = floats_in(sides, flags);
    CUarray array = nullptr;
    CUmipmappedArray levels = nullptr;
    ANSWERS(cu.cuArray3DCreate(&array, &wanted), allowed != never ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE);
    ANSWERS(cu.cuMipmappedArrayCreate(&levels, &wanted, 2),
            allowed == always ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE);
  }
}

CONFORMANCE(ArrayShapes, KeepANormalisedFormatToItsChannels) {
  const Gpu gpu{cu};
  CUarray array = nullptr;
  CUDA_ARRAY_DESCRIPTOR wanted{8, 8, CU_AD_FORMAT_SNORM_INT16X2, 2};
  SUCCEEDS(cu.cuArrayCreate(&array, &wanted));
  wanted.NumChannels = 4;
  ANSWERS(cu.cuArrayCreate(&array, &wanted), CUDA_ERROR_INVALID_VALUE);
}

CONFORMANCE(MipmappedArrays, HalveAllButTheirLayers) {
  const Gpu gpu{cu};
  const auto last_level = [&](const Sides& sides, unsigned flags, unsigned wanted, unsigned made) {
    CUmipmappedArray whole =
        mipmapped_resource(cu, floats_in(sides, flags), wanted).res.mipmap.hMipmappedArray;
    CUarray level = nullptr;
    CUDA_ARRAY3D_DESCRIPTOR found{};
    ANSWERS(cu.cuMipmappedArrayGetLevel(&level, whole, made), CUDA_ERROR_INVALID_VALUE);
    SUCCEEDS(cu.cuMipmappedArrayGetLevel(&level, whole, made - 1));
    SUCCEEDS(cu.cuArray3DGetDescriptor(&found, level));
    ANSWERS(found.Flags, flags);
    return Sides{found.Width, found.Height, found.Depth};
  };
  EXPECT_EQ(last_level({13, 0, 0}, 0, 3, 3), (Sides{3, 0, 0}));
  EXPECT_EQ(last_level({13, 5, 3}, 0, 3, 3), (Sides{3, 1, 1}));
  EXPECT_EQ(last_level({13, 0, 5}, kLayers, 3, 3), (Sides{3, 0, 5}));
  EXPECT_EQ(last_level({8, 8, 6}, kCubeMap, 3, 3), (Sides{2, 2, 6}));
  EXPECT_EQ(last_level({8, 8, 0}, 0, 0, 1), (Sides{8, 8, 0}));
  EXPECT_EQ(last_level({2, 2, 64}, 0, 99, 7), (Sides{1, 1, 1}));
  EXPECT_EQ(last_level({2, 2, 64}, kLayers, 99, 2), (Sides{1, 1, 64}));
}

CONFORMANCE(MipmappedArrays, OwnTheirLevelsAndWaitToBeDestroyed) {
  const Gpu gpu{cu};
  CUmipmappedArray whole = mipmapped_resource(cu, floats_in({8, 8, 0}), 3).res.mipmap.hMipmappedArray;
  CUarray level = nullptr;
  CUarray again = nullptr;
  ANSWERS(cu.cuMipmappedArrayGetLevel(&level, nullptr, 0), CUDA_ERROR_INVALID_HANDLE);
  SUCCEEDS(cu.cuMipmappedArrayGetLevel(&level, whole, 1));
  SUCCEEDS(cu.cuArrayDestroy(level));
  SUCCEEDS(cu.cuMipmappedArrayGetLevel(&again, whole, 1));
  HOLDS(again == level);
  SUCCEEDS(cu.cuMemcpyDtoA(level, 0, gpu.buffer, 16));
  ANSWERS(cu.cuMemcpyDtoA(level, 0, gpu.buffer, 20), CUDA_ERROR_INVALID_VALUE);

  CUDA_ARRAY_MEMORY_REQUIREMENTS needs{};
  CUDA_ARRAY_SPARSE_PROPERTIES sparse{};
  ANSWERS(cu.cuMipmappedArrayGetMemoryRequirements(&needs, whole, 0), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuArrayGetSparseProperties(&sparse, level), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuArrayGetPlane(&again, level, 0), CUDA_ERROR_INVALID_VALUE);

  gpu.occupy(gpu.non_blocking);
  SUCCEEDS(cu.cuMipmappedArrayDestroy(whole));
  SUCCEEDS(cu.cuStreamQuery(gpu.non_blocking));
  ANSWERS(cu.cuMipmappedArrayDestroy(nullptr), CUDA_ERROR_INVALID_HANDLE);
}

CONFORMANCE(SurfaceObjects, NeedAnArrayAndEndWithoutAWait) {
  const Gpu gpu{cu};
  CUsurfObject surface = 0;
  const CUDA_RESOURCE_DESC levels = mipmapped_resource(cu, floats_in({8, 8, 0}, kForSurfaces), 2);
  CUDA_RESOURCE_DESC resource{.resType = CU_RESOURCE_TYPE_LINEAR};
  resource.res.linear = {gpu.buffer, CU_AD_FORMAT_FLOAT, 1, 64};
  ANSWERS(cu.cuSurfObjectCreate(&surface, &resource), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuSurfObjectCreate(&surface, &levels), CUDA_ERROR_INVALID_VALUE);
  resource = {.resType = CU_RESOURCE_TYPE_ARRAY};
  ANSWERS(cu.cuSurfObjectCreate(&surface, &resource), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(cu.cuMipmappedArrayGetLevel(&resource.res.array.hArray, levels.res.mipmap.hMipmappedArray, 1));
  SUCCEEDS(cu.cuSurfObjectCreate(&surface, &resource));
  CUDA_RESOURCE_DESC kept{};
  ANSWERS(cu.cuTexObjectGetResourceDesc(&kept, surface), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(cu.cuSurfObjectGetResourceDesc(&kept, surface));
  HOLDS(kept.res.array.hArray == resource.res.array.hArray);
  gpu.occupy(gpu.non_blocking);
  SUCCEEDS(cu.cuSurfObjectDestroy(surface));
  ANSWERS(cu.cuStreamQuery(gpu.non_blocking), CUDA_ERROR_NOT_READY);
  ANSWERS(cu.cuSurfObjectGetResourceDesc(&kept, surface), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(cu.cuSurfObjectDestroy(0));
}

CONFORMANCE(ResourceViews, HaveToSuitTheirArray) {
  const Gpu gpu{cu};
  const CUDA_RESOURCE_DESC plane = plain_array_resource(cu, floats_in({8, 8, 0}));
  const CUDA_RESOURCE_DESC layers = mipmapped_resource(cu, floats_in({8, 8, 4}, kLayers), 3);
  CUtexObject texture = 0;
  const auto viewing = [&](const CUDA_RESOURCE_DESC& resource, const CUDA_RESOURCE_VIEW_DESC& view) {
    const CUDA_TEXTURE_DESC sampling{};
    return cu.cuTexObjectCreate(&texture, &resource, &sampling, &view);
  };
  constexpr CUresourceViewFormat kFloats = CU_RES_VIEW_FORMAT_FLOAT_1X32;
  SUCCEEDS(viewing(plane, {CU_RES_VIEW_FORMAT_SINT_4X8, 8, 8}));
  ANSWERS(viewing(plane, {CU_RES_VIEW_FORMAT_SINT_2X8, 8, 8}), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(viewing(plane, {CU_RES_VIEW_FORMAT_NONE, 8, 8}), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(viewing(plane, {kFloats, 4, 8}), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(viewing(plane, {kFloats, 8, 8, 0, 0, 1}), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(viewing(plane, {kFloats, 8, 8, 0, 0, 0, 0, 1}), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(viewing(plane, {CU_RES_VIEW_FORMAT_UNSIGNED_BC1, 8, 8}), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(viewing(layers, {kFloats, 8, 8, 4, 0, 3}));
  ANSWERS(viewing(layers, {kFloats, 8, 8, 4, 2, 1}), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(viewing(layers, {kFloats, 8, 8, 4, 0, 0, 0, 4}));
  SUCCEEDS(viewing(layers, {kFloats, 8, 8, 4, 1, 2, 2, 3}));
  CUDA_RESOURCE_VIEW_DESC kept{};
  SUCCEEDS(cu.cuTexObjectGetResourceViewDesc(&kept, texture));
  HOLDS(kept.format == kFloats && kept.firstMipmapLevel == 1 && kept.lastLayer == 3);
}

}  // namespace
}  // namespace misfire::conformance
