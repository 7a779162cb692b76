# misfire_embed_kernels(TARGET SOURCE [NAMESPACE name] [OPTIONS flag...]) compiles a .cu file to a fatbin and links it
# into the target. For scale.cu, the target can then include "scale.fatbin.h", which declares
#   std::span<const std::byte> misfire::embedded::scale();
# nvcc gets the target's include folders and definitions, and then the options.

set(MISFIRE_CUDA_ARCHITECTURES "90" CACHE STRING "GPUs that get machine code; all others compile the PTX")

function(misfire_embed_kernels target source)
  cmake_parse_arguments(PARSE_ARGV 2 given "" NAMESPACE OPTIONS)
  if(given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "misfire_embed_kernels takes one source, and was also given: ${given_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT MISFIRE_NVCC)
    message(FATAL_ERROR "misfire_embed_kernels needs nvcc. Set CUDAToolkit_ROOT to a CUDA 13 toolkit that has it.")
  endif()
  if(NOT given_NAMESPACE)
    set(given_NAMESPACE misfire::embedded)
  endif()
  cmake_path(GET source STEM LAST_ONLY file)
  string(MAKE_C_IDENTIFIER "${file}" name)
  cmake_path(ABSOLUTE_PATH source)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/generated/${target}")
  set(stem "${folder}/${file}")
  file(CONFIGURE OUTPUT "${stem}.fatbin.h" CONTENT [[
#pragma once
#include <cstddef>
#include <span>
namespace ${given_NAMESPACE} {
std::span<const std::byte> ${name}();
}
]])

  # The PTX is for the oldest GPU that CUDA 13 supports.
  set(flags -std=c++20 -gencode=arch=compute_75,code=compute_75)
  foreach(architecture IN LISTS MISFIRE_CUDA_ARCHITECTURES)
    list(APPEND flags -gencode=arch=compute_${architecture},code=sm_${architecture})
  endforeach()
  if(MISFIRE_WERROR AND PROJECT_NAME STREQUAL "misfire")
    list(APPEND flags -Werror=all-warnings)
  endif()
  set(folders "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
  set(definitions "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")

  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed_file.cmake")
  add_custom_command(
    OUTPUT "${stem}.cpp"
    BYPRODUCTS "${stem}.fatbin"
    COMMAND "${MISFIRE_NVCC}" -fatbin ${flags} "-I$<JOIN:${folders},;-I>"
            "$<$<BOOL:${definitions}>:-D$<JOIN:${definitions},;-D>>" ${given_OPTIONS}
            -MD -MF "${stem}.d" -MT "${stem}.cpp" -o "${stem}.fatbin" "${source}"
    COMMAND "${CMAKE_COMMAND}" -DNAMESPACE=${given_NAMESPACE} -DNAME=${name} "-DINPUT=${stem}.fatbin"
            "-DOUTPUT=${stem}.cpp" -P "${script}"
    DEPENDS "${source}" "${script}"
    DEPFILE "${stem}.d"
    COMMENT "Compiling the kernels in ${file}.cu"
    COMMAND_EXPAND_LISTS VERBATIM)
  target_sources(${target} PRIVATE "${stem}.cpp")
  target_include_directories(${target} PRIVATE "${folder}")
  target_compile_features(${target} PRIVATE cxx_std_20)
  set_source_files_properties("${stem}.cpp" TARGET_DIRECTORY ${target} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
