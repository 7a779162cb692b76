misfire_add_library(cudart
  src/array_calls.cpp src/bind.cpp src/channel_format.cpp src/contexts.cpp src/copy_calls.cpp src/copy_description.cpp
  src/device_calls.cpp src/fill_calls.cpp src/function_calls.cpp src/graph_calls.cpp src/images.cpp src/last_error.cpp src/linkage.cpp
  src/memory_calls.cpp src/property_calls.cpp src/request.cpp src/texture_calls.cpp)
target_link_libraries(misfire_cudart PUBLIC misfire::table)
misfire_take_any_enumerator(misfire_cudart)

foreach(release 12 13)
  set(target misfire_cudart${release})
  misfire_add_preloaded_library(${target} exports/exports.cpp)
  target_compile_definitions(${target} PRIVATE MISFIRE_CUDART_RELEASE=${release})
  target_include_directories(${target} PRIVATE include ../table/include)
  target_link_libraries(${target} PRIVATE misfire::cuda_headers ${CMAKE_DL_LIBS})
  # Programs ask for a symbol version that has the library's name, so both can be in one process.
  set(versions "${CMAKE_CURRENT_BINARY_DIR}/${target}.map")
  file(CONFIGURE OUTPUT "${versions}" CONTENT "libcudart.so.${release} { global: cuda*; __cuda*; local: *; };\n")
  target_link_options(${target} PRIVATE "LINKER:--version-script=${versions},-soname,libcudart.so.${release},--enable-new-dtags")
  set_target_properties(${target} PROPERTIES OUTPUT_NAME cudart SUFFIX .so.${release} NO_SONAME ON
                                             INSTALL_RPATH "$ORIGIN" BUILD_WITH_INSTALL_RPATH ON)
endforeach()
