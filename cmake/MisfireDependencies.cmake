# Finds what the libraries and the command need. Inside another project only the runtime's needs are required:
# a part whose libraries are missing is left out, and a target that the project already has is used as it is.

unset(MISFIRE_CUDA_INCLUDE_DIR CACHE)
unset(MISFIRE_NVCC CACHE)
include(find_toolkit)
if(NOT MISFIRE_CUDA_INCLUDE_DIR)
  message(FATAL_ERROR "Found no CUDA 13 toolkit. Run ci/setup, or set CUDAToolkit_ROOT to one.")
endif()
# As cache entries they are there for the enclosing project, as they are after find_package.
set(MISFIRE_CUDA_INCLUDE_DIR "${MISFIRE_CUDA_INCLUDE_DIR}" CACHE INTERNAL "")
set(MISFIRE_NVCC "${MISFIRE_NVCC}" CACHE INTERNAL "")
add_library(misfire_cuda_headers INTERFACE)
add_library(misfire::cuda_headers ALIAS misfire_cuda_headers)
target_include_directories(misfire_cuda_headers SYSTEM INTERFACE $<BUILD_INTERFACE:${MISFIRE_CUDA_INCLUDE_DIR}>)

find_package(Threads REQUIRED)
if(NOT TARGET tl::expected)
  find_package(tl-expected REQUIRED)
endif()

# misfire_look_for(LIST TARGET PACKAGE [VERSION]): adds the package to the list unless its target can be had.
function(misfire_look_for list target package)
  if(NOT TARGET ${target})
    find_package(${package} ${ARGN} QUIET)
  endif()
  if(NOT TARGET ${target})
    set(${list} ${${list}} ${package} PARENT_SCOPE)
  endif()
endfunction()

include(MisfireCodecs)
set(shim_lacks "")
if(NOT TARGET misfire::detail::codecs)
  set(shim_lacks "zstd or lz4")
endif()

set(kit_lacks ${shim_lacks})
misfire_look_for(kit_lacks GTest::gmock GTest)

set(command_lacks ${shim_lacks})
misfire_look_for(command_lacks fmt::fmt fmt 9)
misfire_look_for(command_lacks nlohmann_json::nlohmann_json nlohmann_json 3.11)
misfire_look_for(command_lacks CLI11::CLI11 CLI11)
find_library(MISFIRE_DW_LIBRARY dw)
find_library(MISFIRE_ELF_LIBRARY elf)
if(NOT MISFIRE_DW_LIBRARY OR NOT MISFIRE_ELF_LIBRARY)
  list(APPEND command_lacks elfutils)
endif()

# misfire_leave_out(PART SWITCH REQUIRED MISSING...): turns the switch off if anything is missing.
function(misfire_leave_out part switch required)
  if(NOT ARGN OR NOT ${switch})
    return()
  endif()
  list(JOIN ARGN ", " missing)
  if(required)
    message(FATAL_ERROR "${part} needs ${missing}. Run ci/setup, or see docs/install.md.")
  endif()
  message(STATUS "Misfire: leaving out ${part}, which needs ${missing}")
  set(${switch} OFF PARENT_SCOPE)
endfunction()

set(MISFIRE_BUILD_SHIM ON)
set(MISFIRE_BUILD_KIT ON)
misfire_leave_out(misfire::driver_shim MISFIRE_BUILD_SHIM ${PROJECT_IS_TOP_LEVEL} ${shim_lacks})
misfire_leave_out(misfire::testing MISFIRE_BUILD_KIT ${MISFIRE_BUILD_TESTS} ${kit_lacks})
misfire_leave_out(misfire::command MISFIRE_BUILD_COMMAND ${PROJECT_IS_TOP_LEVEL} ${command_lacks})
