# A CUDA project that keeps no PTX, compiles its device code separately and links the static cudart.
cmake_minimum_required(VERSION 3.25)
set(CMAKE_CUDA_ARCHITECTURES 80-real)
set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)
project(answer LANGUAGES CXX CUDA)
find_package(CUDAToolkit REQUIRED)

add_library(parts STATIC parts.cu)
target_link_libraries(parts PRIVATE CUDA::cudart_static)
add_executable(answer main.cu)

if(WITH_SWEEPS)
  find_package(misfire REQUIRED)
  enable_testing()
  misfire_add_sweep(NAME correct COMMAND answer)
  misfire_add_sweep(NAME bug_is_named COMMAND answer unchecked)
  set_tests_properties(bug_is_named PROPERTIES PASS_REGULAR_EXPRESSION "swallowed-error.*cudaLaunchKernel")
endif()
target_link_libraries(answer PRIVATE parts)
