# misfire_embed_kernels(TARGET SOURCE): compiles a .cu file to a fatbin and links it into the target as
#   std::span<const std::byte> misfire::embedded::<name of the file>();

set(MISFIRE_CUDA_ARCHITECTURES "90" CACHE STRING "GPUs that get machine code; all others compile the PTX")

function(misfire_embed_kernels target source)
  if(NOT MISFIRE_NVCC)
    message(FATAL_ERROR "nvcc was not found. Run ci/setup, or set CUDAToolkit_ROOT to a CUDA 13 toolkit.")
  endif()
  cmake_path(GET source STEM name)
  cmake_path(ABSOLUTE_PATH source)
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/generated/${name}")
  file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/generated")

  # The PTX is for the oldest GPU that CUDA 13 supports.
  set(flags -std=c++20 -gencode=arch=compute_75,code=compute_75)
  foreach(architecture IN LISTS MISFIRE_CUDA_ARCHITECTURES)
    list(APPEND flags -gencode=arch=compute_${architecture},code=sm_${architecture})
  endforeach()
  if(MISFIRE_WERROR)
    list(APPEND flags -Werror=all-warnings)
  endif()

  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed_file.cmake")
  add_custom_command(
    OUTPUT "${stem}.cpp"
    BYPRODUCTS "${stem}.fatbin"
    COMMAND "${MISFIRE_NVCC}" -fatbin ${flags} -MD -MF "${stem}.d" -MT "${stem}.cpp" -o "${stem}.fatbin" "${source}"
    COMMAND "${CMAKE_COMMAND}" -DNAME=${name} "-DINPUT=${stem}.fatbin" "-DOUTPUT=${stem}.cpp" -P "${script}"
    DEPENDS "${source}" "${script}"
    DEPFILE "${stem}.d"
    COMMENT "Compiling the kernels in ${name}.cu"
    VERBATIM)
  target_sources(${target} PRIVATE "${stem}.cpp")
  set_source_files_properties("${stem}.cpp" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
