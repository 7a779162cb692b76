// Surfaces, and layered, cube and mipmapped textures, as kernels compiled by nvcc use them.
#include "asking.h"

#include <numeric>

namespace {

__global__ void paint_surfaces(cudaSurfaceObject_t layers, cudaSurfaceObject_t cube) {
  const int x = threadIdx.x, y = threadIdx.y, z = threadIdx.z;
  surf2DLayeredwrite(100.0F * z + 10 * y + x, layers, 4 * x, y, z);
  surfCubemapwrite(surf2DLayeredread<float>(layers, 4 * x, y, z) + 1000, cube, 4 * x, y, z);
}
__global__ void read_painted(cudaTextureObject_t layers, cudaTextureObject_t cube,
                             cudaSurfaceObject_t surface, unsigned* out) {
  out[0] = tex2DLayered<float>(layers, 1.5F, 2.5F, 4);
  out[1] = texCubemap<float>(cube, 0.3F, -1.0F, 0.6F);
  out[2] = surf2DLayeredread<float>(surface, 400, 1, 2, cudaBoundaryModeClamp);
  out[3] = surf2DLayeredread<float>(surface, 400, 1, 2, cudaBoundaryModeZero);
}
__global__ void read_levels(cudaTextureObject_t texture, unsigned* out) {
  out[0] = tex3D<float>(texture, 0.5F, 0.5F, 0.5F);
  out[1] = tex3DLod<float>(texture, 0.5F, 0.5F, 0.5F, 1.0F);
  out[2] = tex3DLod<float>(texture, 0.3F, 0.4F, 0.6F, 0.5F);
}

const cudaChannelFormatDesc kOneFloat = {32, 0, 0, 0, cudaChannelFormatKindFloat};

cudaResourceDesc whole_array(cudaArray_t array) {
  cudaResourceDesc resource = {};
  resource.res.array.array = array;
  return resource;
}

cudaError_t shaped_array(cudaExtent extent, unsigned flags) {
  cudaArray_t array;
  return cudaMalloc3DArray(&array, &kOneFloat, extent, flags);
}

cudaError_t shaped_levels(cudaExtent extent, unsigned levels, unsigned flags) {
  cudaMipmappedArray_t array;
  return cudaMallocMipmappedArray(&array, &kOneFloat, extent, levels, flags);
}

}  // namespace

CASE(surfaces_of_layers_and_cubes) {
  Gpu g;
  cudaArray_t layers, cube;
  ASK(shaped_array({4, 4, 0}, cudaArrayLayered));
  ASK(shaped_array({4, 4, 5}, cudaArrayCubemap));
  ASK(shaped_array({4, 2, 6}, cudaArrayCubemap));
  ASK(shaped_array({4, 4, 12}, cudaArrayCubemap | cudaArrayLayered));
  ASK(shaped_array({4, 4, 4}, cudaArrayTextureGather));
  ASK(cudaMallocArray(&layers, &kOneFloat, 4, 4, cudaArrayLayered));
  ASK(cudaMallocArray(&layers, &kOneFloat, 4, 4, cudaArrayCubemap));
  MUST(cudaMalloc3DArray(&layers, &kOneFloat, {4, 4, 6}, cudaArrayLayered | cudaArraySurfaceLoadStore));
  MUST(cudaMalloc3DArray(&cube, &kOneFloat, {4, 4, 6}, cudaArrayCubemap | cudaArraySurfaceLoadStore));
  const cudaResourceDesc resources[] = {whole_array(layers), whole_array(cube), whole_array(nullptr)};
  const cudaTextureDesc how = {};
  cudaSurfaceObject_t surfaces[2];
  cudaTextureObject_t textures[2];
  ASK(cudaCreateSurfaceObject(surfaces, &resources[2]));
  ASK(cudaCreateSurfaceObject(nullptr, resources));
  for (int index = 0; index < 2; ++index) {
    MUST(cudaCreateSurfaceObject(&surfaces[index], &resources[index]));
    MUST(cudaCreateTextureObject(&textures[index], &resources[index], &how, nullptr));
  }
  paint_surfaces<<<1, dim3(4, 4, 6)>>>(surfaces[0], surfaces[1]);
  read_painted<<<1, 1>>>(textures[0], textures[1], surfaces[0], g.buf);
  for (int index = 0; index < 4; ++index) ASK(g.read(g.buf + index));
  ASK(cudaDestroySurfaceObject(surfaces[0]));
  ASK(cudaDestroySurfaceObject(0));
  cudaResourceDesc back;
  ASK(cudaGetSurfaceObjectResourceDesc(&back, surfaces[0]));
}

CASE(mipmapped_volumes) {
  Gpu g;
  cudaMipmappedArray_t levels;
  cudaArray_t level;
  ASK(shaped_levels({4, 4, 0}, 0, 0));
  ASK(shaped_levels({4, 4, 0}, 9, 0));
  ASK(shaped_levels({0, 0, 0}, 1, 0));
  ASK(shaped_levels({4, 4, 5}, 2, cudaArrayCubemap));
  MUST(cudaMallocMipmappedArray(&levels, &kOneFloat, {4, 4, 4}, 2));
  ASK(cudaGetMipmappedArrayLevel(&level, levels, 2));
  ASK(cudaGetMipmappedArrayLevel(&level, nullptr, 0));
  ASK(cudaGetMipmappedArrayLevel(nullptr, levels, 0));
  float values[64];
  for (unsigned index = 0; index < 2; ++index) {
    const size_t side = 4 >> index;
    std::iota(values, values + 64, 1000.0F * index);
    cudaMemcpy3DParms copy = {};
    MUST(cudaGetMipmappedArrayLevel(&copy.dstArray, levels, index));
    copy.srcPtr = {values, 4 * side, side, side};
    copy.extent = {side, side, side};
    copy.kind = H2D;
    MUST(cudaMemcpy3D(&copy));
  }
  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypeMipmappedArray;
  cudaTextureDesc how = {};
  how.normalizedCoords = how.disableTrilinearOptimization = 1;
  how.filterMode = how.mipmapFilterMode = cudaFilterModeLinear;
  how.maxMipmapLevelClamp = 1;
  cudaTextureObject_t texture;
  ASK(cudaCreateTextureObject(&texture, &resource, &how, nullptr));
  resource.res.mipmap.mipmap = levels;
  MUST(cudaCreateTextureObject(&texture, &resource, &how, nullptr));
  read_levels<<<1, 1>>>(texture, g.buf);
  for (int index = 0; index < 3; ++index) ASK(g.read(g.buf + index));

  cudaResourceViewDesc view = {cudaResViewFormatUnsignedChar4, 4, 4, 4};
  ASK(cudaCreateTextureObject(&texture, &resource, &how, &view));
  how.filterMode = cudaFilterModePoint;
  ASK(cudaCreateTextureObject(&texture, &resource, &how, &view));
  how.readMode = cudaReadModeNormalizedFloat;
  ASK(cudaCreateTextureObject(&texture, &resource, &how, &view));
  view.format = cudaResViewFormatSignedInt1;
  ASK(cudaCreateTextureObject(&texture, &resource, &how, &view));
  view.format = cudaResViewFormatFloat1;
  ASK(cudaCreateTextureObject(&texture, &resource, &how, &view));

  cudaArrayMemoryRequirements needs;
  cudaArraySparseProperties sparse;
  ASK(cudaMipmappedArrayGetMemoryRequirements(&needs, levels, 0));
  ASK(cudaMipmappedArrayGetSparseProperties(&sparse, levels));
  MUST(cudaMallocArray(&level, &kOneFloat, 4, 4));
  ASK(cudaArrayGetMemoryRequirements(&needs, level, 0));
  ASK(cudaArrayGetSparseProperties(&sparse, level));
  ASK(cudaArrayGetPlane(&level, level, 0));
  ASK(cudaFreeMipmappedArray(levels));
}
