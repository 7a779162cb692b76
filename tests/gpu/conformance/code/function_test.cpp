#include "gpu/conformance/sample_module.h"

#include <cstring>

namespace misfire::conformance {
namespace {

int resident_blocks(const Driver& cu, CUfunction function, int threads, std::size_t shared_bytes = 0) {
  int blocks = -7;
  SUCCEEDS(cu.cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, threads, shared_bytes));
  return blocks;
}

CONFORMANCE(Functions, DescribeThemselves) {
  const Gpu gpu{cu};
  CUmodule module = module_from(cu, embedded::plain_fatbin().data());
  CUfunction scale = function_in(cu, module);
  ANSWERS(attribute_of(cu, scale, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK), 256);
  ANSWERS(attribute_of(cu, scale, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES), 400);
  ANSWERS(attribute_of(cu, scale, CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES), 12);
  ANSWERS(attribute_of(cu, scale, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES), 0);
  ANSWERS(attribute_of(cu, scale, CU_FUNC_ATTRIBUTE_PTX_VERSION), 75);
  ANSWERS(attribute_of(cu, scale, CU_FUNC_ATTRIBUTE_BINARY_VERSION), 90);
  ANSWERS(attribute_of(cu, scale, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES), 48752);
  ANSWERS(attribute_of(cu, scale, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT), -1);
  ANSWERS(attribute_of(cu, scale, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH), 0);

  int value = 0;
  const char* name = "";
  CUmodule owner = nullptr;
  std::size_t offset = 0;
  std::size_t bytes = 0;
  ANSWERS(cu.cuFuncGetAttribute(&value, CU_FUNC_ATTRIBUTE_MAX, scale), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(cu.cuFuncGetName(&name, scale));
  ANSWERS(std::strcmp(name, "scale"), 0);
  SUCCEEDS(cu.cuFuncGetModule(&owner, scale));
  HOLDS(owner == module);
  SUCCEEDS(cu.cuFuncGetParamInfo(scale, 2, &offset, &bytes));
  ANSWERS(offset, 16);
  ANSWERS(bytes, 2);
  ANSWERS(cu.cuFuncGetParamInfo(scale, 3, &offset, &bytes), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuFuncGetName(&name, nullptr), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuFuncGetAttribute(&value, CU_FUNC_ATTRIBUTE_NUM_REGS, nullptr), CUDA_ERROR_INVALID_HANDLE);
}

CONFORMANCE(Functions, AreNotLoadedByBeingListed) {
  const Gpu gpu{cu};
  CUfunction scale = nullptr;
  CUfunctionLoadingState state = CU_FUNCTION_LOADING_STATE_MAX;
  SUCCEEDS(cu.cuModuleEnumerateFunctions(&scale, 1, module_from(cu, embedded::plain_fatbin().data())));
  SUCCEEDS(cu.cuFuncIsLoaded(&state, scale));
  ANSWERS(state, CU_FUNCTION_LOADING_STATE_UNLOADED);
  SUCCEEDS(cu.cuFuncLoad(scale));
  for (CUfunction function : {scale, gpu.nothing}) {
    SUCCEEDS(cu.cuFuncIsLoaded(&state, function));
    ANSWERS(state, CU_FUNCTION_LOADING_STATE_LOADED);
  }
}

CONFORMANCE(Functions, OptInToMoreSharedMemory) {
  constexpr auto kDynamic = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  const Gpu gpu{cu};
  const auto launch = [&](unsigned bytes) {
    return cu.cuLaunchKernel(gpu.nothing, 1, 1, 1, 1, 1, 1, bytes, nullptr, nullptr, nullptr);
  };
  SUCCEEDS(cu.cuFuncSetAttribute(gpu.nothing, kDynamic, 100000));
  SUCCEEDS(launch(100000));
  ANSWERS(launch(100001), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(cu.cuCtxSynchronize());

  CUfunction scale = function_in(cu, module_from(cu, embedded::plain_fatbin().data()));
  SUCCEEDS(cu.cuFuncSetAttribute(scale, kDynamic, 232048));
  ANSWERS(cu.cuFuncSetAttribute(scale, kDynamic, 232049), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuFuncSetAttribute(scale, kDynamic, -1), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuFuncSetAttribute(scale, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, 101),
          CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuFuncSetAttribute(scale, CU_FUNC_ATTRIBUTE_NUM_REGS, 32), CUDA_ERROR_INVALID_VALUE);
}

CONFORMANCE(Functions, OptInByHavingMoreStaticSharedMemory) {
  const Gpu gpu{cu};
  const std::string text =
      ptx_with(".entry k() { .shared .b8 s[60000]; st.volatile.shared.u8 [s+59999], 1; }");
  CUfunction kernel = function_in(cu, module_from(cu, text.c_str()), "k");
  ANSWERS(attribute_of(cu, kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES), 172448);
  SUCCEEDS(gpu.launch(kernel, nullptr));
  SUCCEEDS(cu.cuCtxSynchronize());
}

CONFORMANCE(Functions, KeepToTheirLaunchBounds) {
  const Gpu gpu{cu};
  CUmodule module = module_from(cu, ptx_with(".visible .entry most() .maxntid 200, 1, 1 { ret; }\n"
                                             ".visible .entry exact() .reqntid 64, 2, 1 { ret; }\n")
                                        .c_str());
  const auto launch = [&](const char* name, unsigned x, unsigned y) {
    return cu.cuLaunchKernel(function_in(cu, module, name), 1, 1, 1, x, y, 1, 0, nullptr, nullptr, nullptr);
  };
  SUCCEEDS(launch("most", 100, 2));
  ANSWERS(launch("most", 201, 1), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(launch("exact", 64, 2));
  ANSWERS(launch("exact", 128, 1), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(attribute_of(cu, function_in(cu, module, "exact"), CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK), 1024);
}

CONFORMANCE(Occupancy, IsLimitedByBlocksWarpsAndSharedMemory) {
  const Gpu gpu{cu};
  int blocks = 0;
  ANSWERS(resident_blocks(cu, gpu.nothing, 1), 32);
  ANSWERS(resident_blocks(cu, gpu.nothing, 65), 21);
  ANSWERS(resident_blocks(cu, gpu.nothing, 1024), 2);
  ANSWERS(resident_blocks(cu, gpu.nothing, 1025), 0);
  ANSWERS(resident_blocks(cu, gpu.nothing, 32, 7000), 28);
  ANSWERS(resident_blocks(cu, gpu.nothing, 32, 49152), 4);
  ANSWERS(resident_blocks(cu, gpu.nothing, 32, 49153), 0);
  ANSWERS(cu.cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, gpu.nothing, 0, 0),
          CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&blocks, gpu.nothing, 32, 0, 2),
          CUDA_ERROR_INVALID_VALUE);

  std::size_t bytes = 0;
  SUCCEEDS(cu.cuOccupancyAvailableDynamicSMemPerBlock(&bytes, gpu.nothing, 5, 32));
  ANSWERS(bytes, 46592);
  ANSWERS(cu.cuOccupancyAvailableDynamicSMemPerBlock(&bytes, gpu.nothing, 5, 1024), CUDA_ERROR_INVALID_VALUE);
}

CONFORMANCE(Occupancy, FollowsTheNearestCachePreference) {
  const Gpu gpu{cu};
  const auto blocks = [&] { return resident_blocks(cu, gpu.nothing, 32, 20000); };
  CUfunc_cache preference = CU_FUNC_CACHE_PREFER_NONE;
  ANSWERS(blocks(), 11);
  SUCCEEDS(cu.cuCtxSetCacheConfig(CU_FUNC_CACHE_PREFER_L1));
  SUCCEEDS(cu.cuCtxGetCacheConfig(&preference));
  ANSWERS(preference, CU_FUNC_CACHE_PREFER_L1);
  ANSWERS(blocks(), 1);
  SUCCEEDS(cu.cuFuncSetCacheConfig(gpu.nothing, CU_FUNC_CACHE_PREFER_EQUAL));
  ANSWERS(blocks(), 6);
  SUCCEEDS(cu.cuFuncSetAttribute(gpu.nothing, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, 25));
  ANSWERS(blocks(), 3);
}

CONFORMANCE(Occupancy, SuggestsTheLargestOfTheBestBlockSizes) {
  const Gpu gpu{cu};
  int multiprocessors = 0;
  int grid = 0;
  SUCCEEDS(cu.cuDeviceGetAttribute(&multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0));
  const auto suggest = [&](int limit, std::size_t shared_bytes = 0, CUoccupancyB2DSize by_size = nullptr) {
    int block = -7;
    SUCCEEDS(cu.cuOccupancyMaxPotentialBlockSize(&grid, &block, gpu.nothing, by_size, shared_bytes, limit));
    return block;
  };
  ANSWERS(suggest(0), 1024);
  ANSWERS(grid, 2 * multiprocessors);
  ANSWERS(suggest(20), 20);
  ANSWERS(suggest(100), 64);
  ANSWERS(suggest(700), 512);
  ANSWERS(suggest(0, 49153), 0);
  ANSWERS(suggest(0, 0, [](int threads) { return static_cast<std::size_t>(threads) * 200; }), 224);
  ANSWERS(grid, 5 * multiprocessors);
}

}  // namespace
}  // namespace misfire::conformance
