# A project like a user's. It is no part of Misfire's own build: ci/package builds it both ways.
cmake_minimum_required(VERSION 3.25)
project(outside LANGUAGES C CXX)

set(OUTSIDE_MISFIRE_URL "" CACHE STRING "Fetch Misfire from this git URL, in place of finding it installed")
option(OUTSIDE_KERNELS "Embed a kernel, which needs nvcc" OFF)
option(OUTSIDE_CUDA_LIBRARY "Test a library in CMake's CUDA language" OFF)
option(OUTSIDE_TESTS "Use the kit and the command too" ON)

if(OUTSIDE_MISFIRE_URL)
  include(FetchContent)
  FetchContent_Declare(misfire GIT_REPOSITORY "${OUTSIDE_MISFIRE_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(misfire)
else()
  find_package(misfire 0.1 REQUIRED)
endif()
enable_testing()

add_executable(runtime_user runtime_user.cpp)
target_link_libraries(runtime_user PRIVATE misfire::runtime)

if(OUTSIDE_KERNELS)
  add_executable(kernel_user kernel_user.cpp)
  target_link_libraries(kernel_user PRIVATE misfire::kernels misfire::driver_shim)
  target_compile_definitions(kernel_user PRIVATE FACTOR=3)
  # Its function has the name of one that misfire::kernels embeds for itself.
  misfire_embed_kernels(kernel_user byte-copy.cu OPTIONS -DOFFSET=1)
endif()

if(NOT OUTSIDE_TESTS)
  return()
endif()

add_executable(shim_user shim_user.cpp)
target_link_libraries(shim_user PRIVATE misfire::driver_shim)
add_test(NAME shim COMMAND shim_user)

find_package(GTest REQUIRED)
add_executable(kit_test kit_test.cpp)
target_link_libraries(kit_test PRIVATE misfire::testing GTest::gmock_main)
add_test(NAME kit COMMAND kit_test)

# Stands for CUDA::cuda_driver, NVIDIA's link-time stub, which not every toolkit has.
add_library(driver_stub SHARED driver_stub.c)
set_target_properties(driver_stub PROPERTIES OUTPUT_NAME cuda SOVERSION 1)

add_executable(round_trip round_trip.c)
target_compile_options(round_trip PRIVATE -std=c99 -pedantic -Wall -Wextra -Werror -g)
target_include_directories(round_trip SYSTEM PRIVATE "${MISFIRE_CUDA_INCLUDE_DIR}")
target_include_directories(round_trip PRIVATE $<TARGET_PROPERTY:misfire::driver_shim,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(round_trip PRIVATE driver_stub ${CMAKE_DL_LIBS})
set_target_properties(round_trip PROPERTIES SKIP_BUILD_RPATH ON)

add_library(legacy_c SHARED legacy/tiles.c)
target_compile_options(legacy_c PRIVATE -g)
target_include_directories(legacy_c SYSTEM PRIVATE "${MISFIRE_CUDA_INCLUDE_DIR}")
target_include_directories(legacy_c PRIVATE $<TARGET_PROPERTY:misfire::driver_shim,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(legacy_c PRIVATE driver_stub ${CMAKE_DL_LIBS})

add_executable(c_library_test c_library_test.cpp)
target_link_libraries(c_library_test PRIVATE legacy_c misfire::redirect GTest::gmock_main)
add_test(NAME c_library COMMAND c_library_test)

misfire_add_sweep(NAME sweep.runtime COMMAND runtime_user)
misfire_add_sweep(NAME sweep.correct COMMAND round_trip "" OPTIONS --report "correct sweep.json")
misfire_add_sweep(NAME sweep.bug_fails_the_test COMMAND round_trip unchecked)
set_tests_properties(sweep.bug_fails_the_test PROPERTIES WILL_FAIL ON)
misfire_add_sweep(NAME sweep.bug_is_named COMMAND round_trip unchecked)
set_tests_properties(sweep.bug_is_named PROPERTIES PASS_REGULAR_EXPRESSION "swallowed-error.*round_trip.c:")
add_test(NAME annotations COMMAND misfire::command run -- $<TARGET_FILE:round_trip> early)
set_tests_properties(annotations PROPERTIES PASS_REGULAR_EXPRESSION "use-after-free")

if(OUTSIDE_CUDA_LIBRARY)
  enable_language(CUDA)
  add_library(legacy_cu STATIC legacy/scale.cu)
  target_compile_options(legacy_cu PRIVATE -g)
  set_target_properties(legacy_cu PROPERTIES CUDA_ARCHITECTURES 80)

  add_executable(cu_library_test cu_library_test.cpp)
  target_link_libraries(cu_library_test PRIVATE legacy_cu misfire::redirect GTest::gmock_main)
  add_test(NAME cu_library COMMAND cu_library_test)
endif()
