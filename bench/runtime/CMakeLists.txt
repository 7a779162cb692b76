misfire_add_benchmark(runtime SOURCES runtime_bench.cpp LIBRARIES misfire::runtime)

# CUB's allocator, as a baseline. Only this program links cudart, and it is left out where the toolkit has none.
find_library(MISFIRE_CUDART cudart_static PATHS "${MISFIRE_CUDA_INCLUDE_DIR}/.." PATH_SUFFIXES lib lib64 NO_DEFAULT_PATH)
add_custom_target(pool_baselines)
if(MISFIRE_NVCC AND MISFIRE_CUDART)
  cmake_path(GET MISFIRE_CUDART PARENT_PATH libraries)
  set(program "${PROJECT_BINARY_DIR}/bin/cub_pool")
  add_custom_command(
    OUTPUT "${program}"
    COMMAND "${MISFIRE_NVCC}" -std=c++20 -O2 -gencode=arch=compute_75,code=compute_75 "-L${libraries}" -o "${program}"
            "${CMAKE_CURRENT_SOURCE_DIR}/cub_pool.cu"
    DEPENDS cub_pool.cu
    VERBATIM)
  add_custom_target(cub_baseline DEPENDS "${program}")
  add_dependencies(pool_baselines cub_baseline)
endif()
