add_library(misfire_test_images STATIC)
misfire_configure_target(misfire_test_images)
set_target_properties(misfire_test_images PROPERTIES UNITY_BUILD OFF)  # the linter runs before they are generated

# test_image(NAME [FROM FILE] NVCC_FLAG...): one of the functions in images.h. The default file is sample.ptx.
function(test_image name)
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/generated/${name}")
  cmake_parse_arguments(PARSE_ARGV 1 arg "" FROM "")
  if(NOT arg_FROM)
    set(arg_FROM sample.ptx)
  endif()
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/${arg_FROM}")
  set(script "${PROJECT_SOURCE_DIR}/cmake/embed_file.cmake")
  add_custom_command(
    OUTPUT "${stem}.cpp"
    BYPRODUCTS "${stem}.bin"
    COMMAND "${MISFIRE_NVCC}" ${arg_UNPARSED_ARGUMENTS} -o "${stem}.bin" "${source}"
    COMMAND "${CMAKE_COMMAND}" -DNAMESPACE=misfire::embedded -DNAME=${name} "-DINPUT=${stem}.bin"
            "-DOUTPUT=${stem}.cpp" -P "${script}"
    DEPENDS "${source}" "${script}"
    VERBATIM)
  target_sources(misfire_test_images PRIVATE "${stem}.cpp")
endfunction()

file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/generated")
set(only_ptx -fatbin -gencode=arch=compute_75,code=compute_75)
test_image(plain_fatbin ${only_ptx} --compress-mode=none)
test_image(lz4_fatbin ${only_ptx} --compress-mode=speed)
test_image(zstd_fatbin ${only_ptx} --compress-mode=size)
test_image(cubin -cubin -arch=sm_90)
test_image(cubin_with_ptx -cubin -arch=sm_90 -lineinfo)
test_image(cubin_linked_twice FROM weak.ptx -dlink -cubin -arch=sm_90 -lineinfo "${CMAKE_CURRENT_SOURCE_DIR}/weak.ptx")
test_image(relocatable_cubin -cubin -arch=sm_90 -rdc=true)
test_image(machine_code_fatbin -fatbin -gencode=arch=compute_90,code=sm_90)
test_image(foreign_cubin -cubin -arch=sm_80)
test_image(foreign_fatbin -fatbin -gencode=arch=compute_80,code=sm_80)
test_image(host_object FROM called.cu -dc -gencode=arch=compute_75,code=compute_75)
test_image(host_archive FROM called.cu -lib -rdc=true -gencode=arch=compute_75,code=compute_75)
