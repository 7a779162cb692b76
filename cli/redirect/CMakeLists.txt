# misfire::redirect: the kit, with the drop-in libraries in place of NVIDIA's.
add_library(misfire_redirect SHARED installation.cpp sweep_process.cpp)
add_library(misfire::redirect ALIAS misfire_redirect)
misfire_configure_target(misfire_redirect)
target_link_libraries(misfire_redirect PUBLIC misfire::testing PRIVATE misfire_cli ${CMAKE_DL_LIBS})
add_dependencies(misfire_redirect misfire)
set_target_properties(misfire_redirect PROPERTIES OUTPUT_NAME misfire-redirect CXX_VISIBILITY_PRESET hidden
                                                  LIBRARY_OUTPUT_DIRECTORY "${MISFIRE_OUTPUT_DIR}/lib/misfire")
target_link_options(misfire_redirect PRIVATE LINKER:--exclude-libs,ALL,--gc-sections)

# The way from this library to the command, once installed.
set(command ../../bin)
if(PROJECT_IS_TOP_LEVEL)
  file(RELATIVE_PATH command "${CMAKE_INSTALL_FULL_LIBDIR}/misfire" "${CMAKE_INSTALL_FULL_BINDIR}")
endif()
target_compile_definitions(misfire_redirect PRIVATE MISFIRE_INSTALLED_COMMAND="${command}" INTERFACE MISFIRE_REDIRECT)

# As options they come before every library of the program's. An RPATH, unlike a RUNPATH, goes before LD_LIBRARY_PATH.
set(folder $<TARGET_FILE_DIR:misfire::redirect>)
target_link_options(misfire_redirect INTERFACE
  -Wl,--no-as-needed,--disable-new-dtags -Wl,-rpath,${folder}
  ${folder}/libcuda.so.1 ${folder}/libcudart.so.13 ${folder}/libcudart.so.12)
