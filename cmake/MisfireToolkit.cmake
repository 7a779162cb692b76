# Finds the CUDA Toolkit's headers (misfire::cuda_headers) and compiler (MISFIRE_NVCC).
# CMake's FindCUDAToolkit is of no use here: it insists on cudart, which nothing of ours links.
#
# Order: CUDAToolkit_ROOT, the copy that ci/setup puts in .toolkit, CUDA_PATH, nvcc on PATH, /usr/local/cuda.

find_program(MISFIRE_NVCC nvcc
  HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT "${PROJECT_SOURCE_DIR}/.toolkit/nvidia/cu13" ENV CUDA_PATH
  PATHS /usr/local/cuda
  PATH_SUFFIXES bin)
if(MISFIRE_NVCC)
  file(REAL_PATH "${MISFIRE_NVCC}" nvcc_file)
  cmake_path(GET nvcc_file PARENT_PATH nvcc_folder)
  cmake_path(GET nvcc_folder PARENT_PATH nvcc_root)
endif()

find_path(MISFIRE_CUDA_INCLUDE_DIR cuda.h
  HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ${nvcc_root} ENV CUDA_PATH
  PATHS /usr/local/cuda
  PATH_SUFFIXES include targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include)
if(NOT MISFIRE_CUDA_INCLUDE_DIR)
  message(FATAL_ERROR "cuda.h was not found. Run ci/setup, or set CUDAToolkit_ROOT to a CUDA 13 toolkit.")
endif()

file(STRINGS "${MISFIRE_CUDA_INCLUDE_DIR}/cuda.h" version_line REGEX "^#define CUDA_VERSION ")
string(REGEX MATCH "[0-9]+" MISFIRE_CUDA_VERSION "${version_line}")
if(MISFIRE_CUDA_VERSION LESS 13000)
  message(FATAL_ERROR "${MISFIRE_CUDA_INCLUDE_DIR}/cuda.h is version ${MISFIRE_CUDA_VERSION}; Misfire needs "
                      "13000 or later. Run ci/setup, or set CUDAToolkit_ROOT to a CUDA 13 toolkit.")
endif()

add_library(misfire_cuda_headers INTERFACE)
add_library(misfire::cuda_headers ALIAS misfire_cuda_headers)
target_include_directories(misfire_cuda_headers SYSTEM INTERFACE $<BUILD_INTERFACE:${MISFIRE_CUDA_INCLUDE_DIR}>)
