// Rectangles, boxes and arrays.
#include "gpu/conformance/memory_questions.h"

#include <array>
#include <numeric>

namespace misfire::conformance {
namespace {

std::array<unsigned char, 256> counting_bytes() {
  std::array<unsigned char, 256> bytes{};
  std::iota(bytes.begin(), bytes.end(), 0);
  return bytes;
}

CUDA_MEMCPY2D upload_rows(const void* from, CUdeviceptr to) {
  return {.srcXInBytes = 1,
          .srcY = 2,
          .srcMemoryType = CU_MEMORYTYPE_HOST,
          .srcHost = from,
          .srcPitch = 16,
          .dstXInBytes = 4,
          .dstY = 1,
          .dstMemoryType = CU_MEMORYTYPE_DEVICE,
          .dstDevice = to,
          .dstPitch = 64,
          .WidthInBytes = 3,
          .Height = 2};
}

CONFORMANCE(Rectangles, AreCopiedWithoutTheirPadding) {
  const Gpu gpu{cu};
  const auto host = counting_bytes();
  const CUDA_MEMCPY2D up = upload_rows(host.data(), gpu.buffer);
  SUCCEEDS(cu.cuMemcpy2D(&up));
  ANSWERS(gpu.read(gpu.buffer + 64), 0);
  ANSWERS(gpu.read(gpu.buffer + 68), 0x232221);
  ANSWERS(gpu.read(gpu.buffer + 132), 0x333231);
  ANSWERS(gpu.read(gpu.buffer + 196), 0);
  const CUDA_MEMCPY2D across{.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                             .srcDevice = gpu.buffer + 68,
                             .srcPitch = 64,
                             .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                             .dstDevice = gpu.buffer + 1024,
                             .dstPitch = 2,
                             .WidthInBytes = 2,
                             .Height = 2};
  SUCCEEDS(cu.cuMemcpy2DUnaligned(&across));
  ANSWERS(gpu.read(gpu.buffer + 1024), 0x32312221);
}

CONFORMANCE(Rectangles, AreChecked) {
  const Gpu gpu{cu};
  const auto host = counting_bytes();
  const CUdeviceptr small = gpu.allocate(1024);
  const auto copy = [&](auto change) {
    CUDA_MEMCPY2D changed = upload_rows(host.data(), small);
    change(changed);
    return cu.cuMemcpy2D(&changed);
  };
  ANSWERS(cu.cuMemcpy2D(nullptr), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(copy([](auto& c) { c.Height = 0; }));
  SUCCEEDS(copy([](auto& c) { c = {}; }));
  SUCCEEDS(copy([](auto& c) { c.dstY = 14; }));
  ANSWERS(copy([](auto& c) { c.dstY = 15; }), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(copy([](auto& c) { c.dstPitch = 2; }), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(copy([](auto& c) { c.dstXInBytes = 62; }), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(copy([](auto& c) { c.srcXInBytes = 14; }), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(copy([](auto& c) { c.srcHost = nullptr; }), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(copy([](auto& c) { c.dstDevice = 0; }), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(copy([](auto& c) { c.dstMemoryType = {}; }), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(copy([](auto& c) { c.dstMemoryType = CU_MEMORYTYPE_ARRAY; }), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(copy([](auto& c) { c.dstPitch = c.dstXInBytes = c.dstY = 0; }));
  ANSWERS(gpu.read(small), 0x31232221);
}

CONFORMANCE(Boxes, MayStartPastTheirPitchInAPoolOrAMapping) {
  const Gpu gpu{cu};
  const auto host = counting_bytes();
  const Reserved reserved{cu};
  reserved.map(0, reserved.handle);
  for (const CUdeviceptr to : {gpu.buffer, allocate_in_order(cu, 4096, nullptr), reserved.start}) {
    const CUresult answer = to == gpu.buffer ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
    const CUDA_MEMCPY3D box{.srcMemoryType = CU_MEMORYTYPE_HOST,
                            .srcHost = host.data(),
                            .srcPitch = 16,
                            .srcHeight = 2,
                            .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                            .dstDevice = to,
                            .dstPitch = 8,
                            .dstHeight = 2,
                            .WidthInBytes = 4,
                            .Height = 2,
                            .Depth = 2};
    const auto copy = [&](auto change) {
      CUDA_MEMCPY3D changed = box;
      change(changed);
      return cu.cuMemcpy3D(&changed);
    };
    ANSWERS(copy([](auto& c) { c.dstXInBytes = 100; }), answer);
    ANSWERS(copy([](auto& c) { c.dstY = 30; }), answer);
    ANSWERS(copy([](auto& c) { c.dstPitch = 2; }), CUDA_ERROR_INVALID_VALUE);
    ANSWERS(copy([](auto& c) { c.srcXInBytes = 14; }), CUDA_ERROR_INVALID_VALUE);
    if (answer != CUDA_SUCCESS) continue;
    ANSWERS(gpu.read(to + 108), 0x13121110);
    ANSWERS(gpu.read(to + 256), 0x23222120);
  }
}

CONFORMANCE(Rectangles, ReadPageableMemoryAtOnceAndPinnedMemoryLater) {
  const Gpu gpu{cu};
  auto host = counting_bytes();
  unsigned* pinned = gpu.allocate_pinned(64);
  const CUDA_MEMCPY2D from_pageable = upload_rows(host.data(), gpu.buffer);
  const CUDA_MEMCPY2D from_pinned = upload_rows(pinned, gpu.buffer + 1024);
  gpu.occupy(gpu.blocking);
  SUCCEEDS(cu.cuMemcpy2DAsync(&from_pageable, gpu.blocking));
  host.fill(0);
  gpu.occupy(gpu.blocking);
  SUCCEEDS(cu.cuMemcpy2DAsync(&from_pinned, gpu.blocking));
  pinned[8] = 0x07060504;
  ANSWERS(gpu.read(gpu.buffer + 68), 0x232221);
  ANSWERS(gpu.read(gpu.buffer + 1024 + 68), 0x070605);
}

CONFORMANCE(Rectangles, AreFilledWithoutTheirPadding) {
  const Gpu gpu{cu};
  SUCCEEDS(cu.cuMemsetD2D32(gpu.buffer, 16, 0x01020304, 2, 2));
  SUCCEEDS(cu.cuMemsetD2D16Async(gpu.buffer + 2, 16, 0x0506, 1, 3, gpu.blocking));
  SUCCEEDS(cu.cuMemsetD2D8(gpu.buffer + 7, 13, 9, 1, 2));
  ANSWERS(gpu.read(gpu.buffer + 4), 0x09020304);
  ANSWERS(gpu.read(gpu.buffer + 8), 0);
  ANSWERS(gpu.read(gpu.buffer + 20), 0x01020309);
  ANSWERS(gpu.read(gpu.buffer + 32), 0x05060000);
  SUCCEEDS(cu.cuMemsetD2D8(0, 0, 0, 4, 0));
  SUCCEEDS(cu.cuMemsetD2D32(gpu.buffer, 2, 0, 4, 1));
  ANSWERS(cu.cuMemsetD2D32(gpu.buffer, 8, 0, 4, 2), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuMemsetD2D32(gpu.buffer, 18, 0, 4, 2), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuMemsetD2D16(gpu.buffer + 1, 16, 0, 4, 2), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuMemsetD2D8(gpu.buffer, 1 << 19, 0, 4, 3), CUDA_ERROR_INVALID_VALUE);
}

CONFORMANCE(Boxes, GoThroughAnArray) {
  const Gpu gpu{cu};
  const auto host = counting_bytes();
  CUarray array = nullptr;
  const CUDA_ARRAY3D_DESCRIPTOR descriptor{4, 3, 3, CU_AD_FORMAT_UNSIGNED_INT8, 1, 0};
  SUCCEEDS(cu.cuArray3DCreate(&array, &descriptor));
  CUDA_MEMCPY3D in{.srcZ = 1,
                   .srcMemoryType = CU_MEMORYTYPE_HOST,
                   .srcHost = host.data(),
                   .srcPitch = 8,
                   .srcHeight = 4,
                   .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                   .dstArray = array,
                   .WidthInBytes = 4,
                   .Height = 3,
                   .Depth = 3};
  SUCCEEDS(cu.cuMemcpy3D(&in));
  const CUDA_MEMCPY3D out{.srcXInBytes = 2,
                          .srcY = 1,
                          .srcZ = 1,
                          .srcMemoryType = CU_MEMORYTYPE_ARRAY,
                          .srcArray = array,
                          .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                          .dstDevice = gpu.buffer,
                          .dstPitch = 2,
                          .dstHeight = 4,
                          .WidthInBytes = 2,
                          .Height = 2,
                          .Depth = 2};
  SUCCEEDS(cu.cuMemcpy3DAsync(&out, gpu.blocking));
  ANSWERS(gpu.read(gpu.buffer), 0x53524b4a);
  ANSWERS(gpu.read(gpu.buffer + 4), 0);
  ANSWERS(gpu.read(gpu.buffer + 8), 0x73726b6a);
  in.srcHeight = 2;
  ANSWERS(cu.cuMemcpy3D(&in), CUDA_ERROR_INVALID_VALUE);
  CUDA_MEMCPY3D one_slice = out;
  one_slice.Depth = one_slice.dstHeight = 1;
  ANSWERS(cu.cuMemcpy3D(&one_slice), CUDA_ERROR_INVALID_VALUE);
  in.srcHeight = 4;
  in.dstZ = 1;
  ANSWERS(cu.cuMemcpy3D(&in), CUDA_ERROR_INVALID_VALUE);
  CUDA_ARRAY_DESCRIPTOR flat{};
  SUCCEEDS(cu.cuArrayGetDescriptor(&flat, array));
}

CONFORMANCE(Arrays, AreCheckedAndDescribed) {
  const Gpu gpu{cu};
  CUarray array = nullptr;
  const auto create = [&](const CUDA_ARRAY3D_DESCRIPTOR& wanted) {
    return cu.cuArray3DCreate(&array, &wanted);
  };
  constexpr CUarray_format kByte = CU_AD_FORMAT_UNSIGNED_INT8;
  ANSWERS(cu.cuArrayCreate(&array, nullptr), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(create({0, 1, 0, kByte, 1, 0}), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(create({4, 0, 2, kByte, 1, 0}), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(create({4, 4, 0, kByte, 3, 0}), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(create({4, 4, 0, CUarray_format{}, 1, 0}), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(create({4, 4, 0, kByte, 1, 1U << 20}), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(create({131073, 1, 0, kByte, 1, 0}), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(create({1, 65537, 0, kByte, 1, 0}), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(create({16385, 1, 1, kByte, 1, 0}), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(create({131072, 0, 0, kByte, 1, 0}));
  SUCCEEDS(create({1, 1, 32768, kByte, 1, 0}));
  SUCCEEDS(create({5, 6, 0, CU_AD_FORMAT_HALF, 2, CUDA_ARRAY3D_SURFACE_LDST}));
  CUDA_ARRAY_DESCRIPTOR flat{};
  CUDA_ARRAY3D_DESCRIPTOR full{};
  SUCCEEDS(cu.cuArrayGetDescriptor(&flat, array));
  HOLDS(flat.Width == 5 && flat.Height == 6 && flat.Format == CU_AD_FORMAT_HALF && flat.NumChannels == 2);
  SUCCEEDS(cu.cuArray3DGetDescriptor(&full, array));
  HOLDS(full.Depth == 0 && full.Flags == CUDA_ARRAY3D_SURFACE_LDST);
  gpu.occupy(gpu.blocking);
  SUCCEEDS(cu.cuArrayDestroy(array));
  SUCCEEDS(cu.cuStreamQuery(gpu.blocking));
  ANSWERS(cu.cuArrayDestroy(nullptr), CUDA_ERROR_INVALID_HANDLE);
}

CONFORMANCE(Arrays, OfOneDimensionTakeLinearCopies) {
  const Gpu gpu{cu};
  const auto host = counting_bytes();
  const CUDA_ARRAY_DESCRIPTOR descriptor{16, 0, CU_AD_FORMAT_UNSIGNED_INT32, 1};
  CUarray first = nullptr;
  CUarray second = nullptr;
  unsigned value = 0;
  SUCCEEDS(cu.cuArrayCreate(&first, &descriptor));
  SUCCEEDS(cu.cuArrayCreate(&second, &descriptor));
  SUCCEEDS(cu.cuMemcpyHtoA(first, 0, host.data(), 64));
  SUCCEEDS(cu.cuMemcpyAtoA(second, 4, first, 8, 8));
  SUCCEEDS(cu.cuMemcpyAtoD(gpu.buffer, second, 8, 4));
  SUCCEEDS(cu.cuMemcpyDtoA(first, 60, gpu.buffer, 4));
  SUCCEEDS(cu.cuMemcpyAtoH(&value, first, 60, 4));
  ANSWERS(value, 0x0f0e0d0c);
  SUCCEEDS(cu.cuMemcpyHtoAAsync(second, 0, &host[32], 4, gpu.blocking));
  SUCCEEDS(cu.cuMemcpyAtoHAsync(&value, second, 0, 4, gpu.blocking));
  SUCCEEDS(cu.cuCtxSynchronize());
  ANSWERS(value, 0x23222120);
  ANSWERS(cu.cuMemcpyHtoA(first, 60, host.data(), 8), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(cu.cuMemcpyHtoA(first, 2, host.data(), 4));
  SUCCEEDS(cu.cuMemcpyHtoA(first, 0, host.data(), 3));
}

}  // namespace
}  // namespace misfire::conformance
