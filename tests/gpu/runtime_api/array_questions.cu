// Arrays, textures and surfaces.
#include "asking.h"

#include <numeric>

namespace {

__global__ void sample(cudaTextureObject_t texture, float x, float y, float* out) {
  *out = tex2D<float>(texture, x, y);
}
__global__ void fetch(cudaTextureObject_t texture, int index, unsigned* out) {
  *out = tex1Dfetch<unsigned>(texture, index);
}

const cudaChannelFormatDesc kFloat = {32, 0, 0, 0, cudaChannelFormatKindFloat},
                            kWord = {32, 0, 0, 0, cudaChannelFormatKindUnsigned},
                            kByte = {8, 0, 0, 0, cudaChannelFormatKindUnsigned};

cudaError_t array_of(cudaChannelFormatDesc format) {
  cudaArray_t array;
  return cudaMallocArray(&array, &format, 4, 4);
}

cudaResourceDesc resource_of(cudaArray_t array) {
  cudaResourceDesc resource = {};
  resource.resType = cudaResourceTypeArray;
  resource.res.array.array = array;
  return resource;
}

}  // namespace

CASE(arrays) {
  Gpu g;
  cudaArray_t array;
  cudaChannelFormatDesc got;
  float rows[8] = {};
  const cudaChannelFormatDesc one = cudaCreateChannelDesc<float>(),
                              three = {32, 32, 32, 0, cudaChannelFormatKindFloat};
  ASK(cudaMallocArray(&array, &three, 4, 2));
  ASK(cudaFreeArray(nullptr));
  MUST(cudaMallocArray(&array, &one, 4, 2));
  MUST(cudaGetChannelDesc(&got, array));
  ASK(got.x);
  ASK(cudaMemcpy2DToArray(array, 0, 0, rows, 16, 16, 2, D2H));
  ASK(cudaMemcpy2DToArray(array, 4, 0, rows, 16, 16, 2, H2D));
}

CASE(channel_formats) {
  Gpu g;
  cudaArray_t array;
  cudaChannelFormatDesc got;
  cudaExtent extent;
  unsigned flags;
  size_t width;
  ASK(array_of({8, 8, 8, 8, cudaChannelFormatKindSigned}));
  ASK(array_of({16, 16, 0, 0, cudaChannelFormatKindFloat}));
  ASK(array_of({8, 0, 0, 0, cudaChannelFormatKindFloat}));
  ASK(array_of({8, 16, 0, 0, cudaChannelFormatKindUnsigned}));
  ASK(array_of({0, 0, 0, 0, cudaChannelFormatKindUnsigned}));
  ASK(array_of({64, 0, 0, 0, cudaChannelFormatKindFloat}));
  ASK(array_of({8, 0, 8, 0, cudaChannelFormatKindUnsigned}));
  ASK(array_of({32, 0, 0, 0, cudaChannelFormatKindNone}));
  ASK(cudaMallocArray(&array, nullptr, 4, 4));
  ASK(cudaMallocArray(nullptr, &kFloat, 4, 4));
  array = (cudaArray_t)8;
  ASK(cudaMallocArray(&array, &kFloat, 0, 4));
  ASK(array == nullptr);
  ASK(cudaMalloc3DArray(&array, &kFloat, make_cudaExtent(4, 0, 4)));
  ASK(cudaMallocArray(&array, &kFloat, 1 << 20, 4));
  const cudaChannelFormatDesc pair = cudaCreateChannelDesc(16, 16, 0, 0, cudaChannelFormatKindSigned);
  MUST(cudaMalloc3DArray(&array, &pair, make_cudaExtent(5, 4, 3)));
  ASK(cudaArrayGetInfo(&got, &extent, &flags, array));
  ASK(got.y);
  ASK(got.z);
  ASK(got.f);
  ASK(extent.width);
  ASK(extent.depth);
  ASK(flags);
  ASK(cudaArrayGetInfo(nullptr, nullptr, nullptr, array));
  ASK(cudaArrayGetInfo(&got, nullptr, nullptr, nullptr));
  ASK(cudaGetChannelDesc(nullptr, array));
  ASK(cudaFreeArray(array));
  ASK(cudaDeviceGetTexture1DLinearMaxWidth(&width, &kFloat, 0));
  ASK(width);
}

CASE(array_copies) {
  Gpu g;
  cudaArray_t a, b;
  unsigned rows[16], back[16] = {};
  std::iota(rows, rows + 16, 100U);
  MUST(cudaMallocArray(&a, &kWord, 4, 4));
  MUST(cudaMallocArray(&b, &kWord, 4, 4));
  ASK(cudaMemcpy2DToArray(a, 0, 0, rows, 16, 16, 4, H2D));
  ASK(cudaMemcpy2DFromArray(back, 8, a, 4, 1, 8, 2, D2H));
  ASK(back[3]);
  ASK(cudaMemcpy2DToArray(a, 0, 0, rows, 8, 16, 2, H2D));
  ASK(cudaMemcpy2DToArray(a, 0, 0, rows, 16, 16, 2, H2H));
  ASK(cudaMemcpy2DToArray(nullptr, 0, 0, rows, 16, 16, 2, H2D));
  ASK(cudaMemcpy2DToArray(a, 0, 0, rows, 16, 0, 2, H2H));
  ASK(cudaMemcpy2DFromArray(back, 16, a, 0, 0, 16, 2, H2D));
  ASK(cudaMemcpy2DFromArray(back, 8, a, 0, 0, 16, 2, D2H));
  ASK(cudaMemcpy2DFromArrayAsync(g.buf, 16, a, 0, 0, 16, 4, ANY, g.blocking));
  ASK(g.read(g.buf + 15));
  ASK(cudaMemcpy2DToArrayAsync(b, 0, 0, g.buf, 16, 16, 4, D2D, g.blocking));
  ASK(cudaMemcpy2DArrayToArray(b, 0, 0, a, 8, 2, 8, 2, D2D));
  ASK(cudaMemcpy2DArrayToArray(b, 0, 0, a, 8, 2, 8, 2, H2D));
  ASK(cudaMemcpy2DArrayToArray(b, 0, 0, a, 8, 2, 8, 2, ANY));
  ASK(cudaMemcpyFromArray(back, b, 0, 0, 64, D2H));
  ASK(back[5]);
  ASK(back[6]);
  ASK(cudaMemcpyToArray(a, 8, 0, rows, 44, H2D));
  ASK(cudaMemcpyFromArray(back, a, 4, 0, 52, D2H));
  ASK(back[0]);
  ASK(back[1]);
  ASK(back[11]);
  ASK(back[12]);
  ASK(cudaMemcpyToArray(a, 8, 0, rows, 64, H2D));
  ASK(cudaMemcpyToArray(a, 0, 0, rows, 64, D2H));
  ASK(cudaMemcpyToArrayAsync(a, 0, 0, g.buf, 64, D2D, g.blocking));
  ASK(cudaMemcpyArrayToArray(b, 4, 0, a, 12, 1, 24, D2D));
  ASK(cudaMemcpyFromArrayAsync(g.buf, b, 0, 0, 64, D2D, g.blocking));
  ASK(g.read(g.buf + 1));
  ASK(g.read(g.buf + 6));
}

CASE(array_copies_in_3d) {
  Gpu g;
  cudaArray_t array, bytes;
  unsigned cube[64], one = 0;
  std::iota(cube, cube + 64, 0U);
  cudaMemcpy3DParms in = {}, out = {}, p;
  MUST(cudaMalloc3DArray(&array, &kWord, make_cudaExtent(4, 4, 4)));
  MUST(cudaMalloc3DArray(&bytes, &kByte, make_cudaExtent(16, 4, 4)));
  in.srcPtr = make_cudaPitchedPtr(cube, 16, 4, 4);
  in.dstArray = array;
  in.extent = make_cudaExtent(4, 4, 4);
  in.kind = H2D;
  ASK(cudaMemcpy3D(&in));
  out.srcArray = array;
  out.srcPos = make_cudaPos(1, 2, 3);
  out.dstPtr = make_cudaPitchedPtr(&one, 4, 1, 1);
  out.extent = make_cudaExtent(1, 1, 1);
  out.kind = D2H;
  ASK(cudaMemcpy3D(&out));
  ASK(one);
  ASK((p = in, p.kind = D2H, cudaMemcpy3D(&p)));
  ASK((p = in, p.kind = H2H, cudaMemcpy3D(&p)));
  ASK((p = in, p.dstPtr = in.srcPtr, cudaMemcpy3D(&p)));
  ASK((p = in, p.srcPtr.pitch = 8, cudaMemcpy3D(&p)));
  ASK((p = in, p.dstPos.z = 1, cudaMemcpy3D(&p)));
  ASK((p = out, p.dstPtr = {}, p.dstArray = bytes, p.kind = D2D, cudaMemcpy3D(&p)));
}

CASE(textures) {
  Gpu g;
  cudaArray_t array, words, bytes;
  float rows[4] = {10, 20, 30, 40}, value;
  cudaTextureObject_t texture;
  cudaTextureDesc how = {}, got;
  cudaResourceDesc back;
  MUST(cudaMallocArray(&array, &kFloat, 2, 2));
  MUST(cudaMemcpy2DToArray(array, 0, 0, rows, 8, 8, 2, H2D));
  MUST(cudaMallocArray(&words, &kWord, 2, 2));
  MUST(cudaMallocArray(&bytes, &kByte, 2, 2));
  const cudaResourceDesc of_floats = resource_of(array), of_words = resource_of(words),
                         of_bytes = resource_of(bytes);
  how.filterMode = cudaFilterModeLinear;
  how.normalizedCoords = 1;
  how.addressMode[1] = cudaAddressModeBorder;
  how.borderColor[0] = 2;
  ASK(cudaCreateTextureObject(&texture, &of_floats, &how, nullptr));
  sample<<<1, 1>>>(texture, 0.5F, 0.5F, (float*)g.buf);
  MUST(cudaMemcpy(&value, g.buf, 4, D2H));
  ASK(value);
  ASK(cudaGetTextureObjectTextureDesc(&got, texture));
  ASK(got.filterMode);
  ASK(got.readMode);
  ASK(got.normalizedCoords);
  ASK(got.addressMode[1]);
  ASK(got.sRGB);
  ASK(cudaGetTextureObjectResourceDesc(&back, texture));
  ASK(back.resType);
  ASK(back.res.array.array == array);
  ASK(cudaDestroyTextureObject(texture));
  ASK(cudaCreateTextureObject(&texture, &of_words, &how, nullptr));
  ASK(cudaCreateTextureObject(&texture, &of_bytes, &how, nullptr));
  how.readMode = cudaReadModeNormalizedFloat;
  ASK(cudaCreateTextureObject(&texture, &of_floats, &how, nullptr));
  ASK(cudaCreateTextureObject(&texture, &of_words, &how, nullptr));
  ASK(cudaCreateTextureObject(&texture, &of_bytes, &how, nullptr));
  MUST(cudaGetTextureObjectTextureDesc(&got, texture));
  ASK(got.readMode);
  how.filterMode = cudaFilterModePoint;
  ASK(cudaCreateTextureObject(&texture, &of_words, &how, nullptr));
  ASK(cudaCreateTextureObject(nullptr, &of_bytes, &how, nullptr));
  ASK(cudaCreateTextureObject(&texture, nullptr, &how, nullptr));
  ASK(cudaDestroyTextureObject(0));
}

CASE(linear_textures) {
  Gpu g;
  cudaTextureObject_t texture;
  cudaTextureDesc how = {}, got;
  cudaResourceDesc line = {}, plane = {}, back;
  store<<<1, 1>>>(g.buf + 5, 77);
  line.resType = cudaResourceTypeLinear;
  line.res.linear = {g.buf, kWord, 64};
  ASK(cudaCreateTextureObject(&texture, &line, &how, nullptr));
  fetch<<<1, 1>>>(texture, 5, g.buf + 100);
  ASK(g.read(g.buf + 100));
  MUST(cudaGetTextureObjectResourceDesc(&back, texture));
  ASK(back.res.linear.desc.x);
  ASK(back.res.linear.desc.f);
  ASK(back.res.linear.sizeInBytes);
  MUST(cudaGetTextureObjectTextureDesc(&got, texture));
  ASK(got.readMode);
  cudaTextureDesc filtered = {};
  filtered.filterMode = cudaFilterModeLinear;
  ASK(cudaCreateTextureObject(&texture, &line, &filtered, nullptr));
  line.res.linear.desc.y = 8;
  ASK(cudaCreateTextureObject(&texture, &line, &how, nullptr));
  plane.resType = cudaResourceTypePitch2D;
  plane.res.pitch2D = {g.buf, kFloat, 8, 4, 512};
  ASK(cudaCreateTextureObject(&texture, &plane, &how, nullptr));
  MUST(cudaGetTextureObjectResourceDesc(&back, texture));
  ASK(back.res.pitch2D.height);
  ASK(back.res.pitch2D.pitchInBytes);
  plane.resType = (cudaResourceType)9;
  ASK(cudaCreateTextureObject(&texture, &plane, &how, nullptr));
}

CASE(surfaces_and_mipmaps) {
  Gpu g;
  cudaArray_t array, level;
  cudaMipmappedArray_t levels;
  cudaSurfaceObject_t surface;
  cudaResourceDesc back, of_levels = {};
  cudaExtent extent;
  unsigned flags;
  cudaChannelFormatDesc got;
  MUST(cudaMallocArray(&array, &kWord, 4, 4, cudaArraySurfaceLoadStore));
  const cudaResourceDesc resource = resource_of(array);
  ASK(cudaCreateSurfaceObject(&surface, &resource));
  ASK(cudaGetSurfaceObjectResourceDesc(&back, surface));
  ASK(back.res.array.array == array);
  ASK(cudaDestroySurfaceObject(surface));
  ASK(cudaMalloc3DArray(&array, &kFloat, make_cudaExtent(4, 0, 3), cudaArrayLayered));
  MUST(cudaArrayGetInfo(nullptr, &extent, &flags, array));
  ASK(extent.depth);
  ASK(flags);
  ASK(cudaMallocMipmappedArray(&levels, &kFloat, make_cudaExtent(8, 8, 0), 3));
  ASK(cudaGetMipmappedArrayLevel(&level, levels, 1));
  MUST(cudaArrayGetInfo(nullptr, &extent, nullptr, level));
  ASK(extent.width);
  cudaTextureObject_t texture;
  cudaTextureDesc how = {};
  how.normalizedCoords = 1;
  cudaResourceViewDesc view = {}, view_back;
  of_levels.resType = cudaResourceTypeMipmappedArray;
  of_levels.res.mipmap.mipmap = levels;
  view.format = cudaResViewFormatFloat1;
  view.width = view.height = 8;
  view.lastMipmapLevel = 2;
  ASK(cudaCreateTextureObject(&texture, &of_levels, &how, &view));
  ASK(cudaGetTextureObjectResourceViewDesc(&view_back, texture));
  ASK(view_back.lastMipmapLevel);
  MUST(cudaDestroyTextureObject(texture));
  ASK(cudaFreeMipmappedArray(levels));
  ASK(cudaFreeMipmappedArray(nullptr));
  const cudaChannelFormatDesc normalized = {8, 8, 0, 0, cudaChannelFormatKindUnsignedNormalized8X2};
  ASK(cudaMallocArray(&array, &normalized, 4, 4));
  MUST(cudaGetChannelDesc(&got, array));
  ASK(got.f);
  ASK(got.y);
}

CASE(unmodelled_compressed_arrays) {
  Gpu g;
  ASK(array_of({8, 8, 8, 8, cudaChannelFormatKindUnsignedBlockCompressed1}));
}
