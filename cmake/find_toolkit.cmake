# Looks for a CUDA 13 toolkit and sets MISFIRE_CUDA_INCLUDE_DIR and, if it has a compiler, MISFIRE_NVCC.
# Run alone (cmake -P), it fails unless it finds both. CMake's FindCUDAToolkit is of no use here: it
# insists on cudart, which nothing of ours links.
#
# A toolkit named by CUDAToolkit_ROOT comes first. Then: the copy that ci/setup makes, CUDA_PATH, the nvcc
# on PATH and /usr/local/cuda. Toolkits that are too old are passed over.
cmake_policy(VERSION 3.25)

function(misfire_find_toolkit)
  set(roots ${CUDAToolkit_ROOT} $ENV{CUDAToolkit_ROOT} "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../.toolkit/cuda/nvidia/cu13"
            $ENV{CUDA_PATH})
  find_program(nvcc_on_path nvcc NO_CACHE)
  if(nvcc_on_path)
    file(REAL_PATH "${nvcc_on_path}" nvcc_on_path)
    list(APPEND roots "${nvcc_on_path}/../..")
  endif()

  foreach(root IN LISTS roots ITEMS /usr/local/cuda)
    cmake_path(NORMAL_PATH root)
    cmake_path(APPEND root include OUTPUT_VARIABLE include)
    if(NOT EXISTS "${include}/cuda.h")
      continue()
    endif()
    file(STRINGS "${include}/cuda.h" line REGEX "^#define CUDA_VERSION ")
    string(REGEX MATCH "[0-9]+" version "${line}")
    if(version GREATER_EQUAL 13000)
      set(MISFIRE_CUDA_INCLUDE_DIR "${include}" PARENT_SCOPE)
      find_program(nvcc nvcc PATHS "${root}/bin" NO_DEFAULT_PATH NO_CACHE)
      set(MISFIRE_NVCC "${nvcc}" PARENT_SCOPE)
      return()
    endif()
  endforeach()
endfunction()

misfire_find_toolkit()
if(CMAKE_SCRIPT_MODE_FILE)
  if(NOT MISFIRE_NVCC)
    message(FATAL_ERROR "Found no CUDA 13 toolkit with nvcc. Run ci/setup, or set CUDAToolkit_ROOT to one.")
  endif()
  message(STATUS "CUDA headers: ${MISFIRE_CUDA_INCLUDE_DIR}")
endif()
