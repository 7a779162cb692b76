// Surfaces and mipmapped arrays are checked as other memory is.
#include "checked_gpu.h"

namespace misfire {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

constexpr const char* kSurfaceStore = "mov.u32 r, 0; sust.b.2d.b32.trap [a, {r, r}], r;";
constexpr const char* kSurfaceCompute = "mov.u32 r, 0; suld.b.2d.b32.trap r, [a, {r, r}]; add.u32 r, r, 1;";

/// Has a surface on each of two levels of a mipmapped array.
struct SurfaceGpu : CheckedGpu {
  SurfaceGpu() {
    const CUDA_ARRAY3D_DESCRIPTOR words{6, 6, 0, CU_AD_FORMAT_UNSIGNED_INT32, 1, CUDA_ARRAY3D_SURFACE_LDST};
    ok(cu.cuMipmappedArrayCreate(&whole, &words, 2));
    for (unsigned index = 0; index < 2; ++index) {
      CUDA_RESOURCE_DESC resource{.resType = CU_RESOURCE_TYPE_ARRAY};
      ok(cu.cuMipmappedArrayGetLevel(&level, whole, index));
      resource.res.array.hArray = level;
      ok(cu.cuSurfObjectCreate(&surfaces[index], &resource));
    }
  }

  CUmipmappedArray whole = nullptr;
  CUarray level = nullptr;
  CUsurfObject surfaces[2] = {};
};

TEST(SurfaceHazards, UnorderedStoresToOneLevelRace) {
  SurfaceGpu gpu;
  gpu.run(kSurfaceStore, gpu.surfaces[0], gpu.one);
  gpu.run(kSurfaceStore, gpu.surfaces[1], gpu.two);
  EXPECT_THAT(gpu.findings(), IsEmpty());
  gpu.run(kSurfaceStore, gpu.surfaces[1], gpu.one);
  gpu.run(kSurfaceStore, gpu.surfaces[1], gpu.two);
  EXPECT_THAT(gpu.findings(), ElementsAre(StartsWith("race")));
}

TEST(SurfaceHazards, ComputingWithUnwrittenBytesIsFound) {
  SurfaceGpu gpu;
  gpu.run(kSurfaceStore, gpu.surfaces[0], gpu.one);
  gpu.run(kSurfaceCompute, gpu.surfaces[0], gpu.one);
  EXPECT_THAT(gpu.findings(), IsEmpty());
  gpu.run(kSurfaceCompute, gpu.surfaces[1], gpu.one);
  EXPECT_THAT(gpu.findings(), ElementsAre(StartsWith("uninitialized-read")));
}

TEST(SurfaceHazards, ALevelGoesWithItsMipmappedArray) {
  SurfaceGpu gpu;
  ok(gpu.cu.cuMipmappedArrayDestroy(gpu.whole));
  EXPECT_EQ(gpu.cu.cuMemcpyDtoA(gpu.level, 0, gpu.buffer, 4), CUDA_ERROR_INVALID_HANDLE);
  gpu.run(kSurfaceStore, gpu.surfaces[0], gpu.one);
  EXPECT_EQ(gpu.cu.cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_THAT(gpu.findings(), ElementsAre(StartsWith("stale-handle"), StartsWith("use-after-free")));
}

TEST(SurfaceHazards, AnAccessOutsideSaysWhereTheSurfaceEnds) {
  SurfaceGpu gpu;
  gpu.run("mov.u32 r, 4; sust.b.2d.b32.trap [a, {r, r}], r;", gpu.surfaces[1], gpu.one);
  EXPECT_EQ(gpu.cu.cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_THAT(gpu.messages, ElementsAre(HasSubstr("wrote 4 bytes at byte 4 of row 4 of slice 0 of a surface, "
                                                  "which ends with byte 11 of row 2 of slice 0")));
  EXPECT_THAT(gpu.findings(), ElementsAre(StartsWith("out-of-bounds")));
}

}  // namespace
}  // namespace misfire
