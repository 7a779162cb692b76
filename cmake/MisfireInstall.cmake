# What cmake --install and CPack deliver. No installed file names a path of this machine or of the prefix.
include(CMakePackageConfigHelpers)

set(public runtime driver_shim)
set(internal cuda_headers support table sites faults trace ptx hazards fake)
set(header_folders runtime driver_shim/table driver_shim/faults driver_shim/trace driver_shim/hazards driver_shim/fake)
if(MISFIRE_BUILD_KIT)
  list(APPEND public testing)
  list(APPEND internal sweep)
  list(APPEND header_folders driver_shim/sweep driver_shim/testing)
endif()
if(TARGET misfire_kernels)
  list(APPEND public kernels)
  list(APPEND header_folders kernels)
endif()

foreach(name IN LISTS public)
  set_target_properties(misfire_${name} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS misfire_${name} EXPORT misfire INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
endforeach()
foreach(name IN LISTS internal)
  set_target_properties(misfire_${name} PROPERTIES EXPORT_NAME detail::${name})
  install(TARGETS misfire_${name} EXPORT misfire)
endforeach()

# Of the internal headers, only those that a public one includes.
list(TRANSFORM header_folders APPEND /include/misfire)
install(DIRECTORY ${header_folders} TYPE INCLUDE REGEX "/include/misfire/detail$" EXCLUDE)
install(FILES driver_shim/faults/include/misfire/detail/call_set.h
              driver_shim/support/include/misfire/detail/mutex.h
              driver_shim/table/include/misfire/detail/entries.inc
              driver_shim/table/include/misfire/detail/runtime_entries.h
              driver_shim/table/include/misfire/detail/runtime_entries.inc
              driver_shim/table/include/misfire/detail/signature.h
        DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/misfire/detail")

if(MISFIRE_BUILD_COMMAND)
  set_target_properties(misfire PROPERTIES EXPORT_NAME command)
  install(TARGETS misfire EXPORT misfire RUNTIME COMPONENT command)
  # In a folder of their own: on the library path, the drop-in would replace every program's driver.
  install(TARGETS misfire_dropin misfire_fallback misfire_cudart12 misfire_cudart13 misfire_build_hook misfire_jit_hook
          LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/misfire" COMPONENT command NAMELINK_COMPONENT Unspecified)
endif()
if(TARGET misfire_redirect)
  set_target_properties(misfire_redirect PROPERTIES EXPORT_NAME redirect)
  install(TARGETS misfire_redirect EXPORT misfire LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/misfire")
endif()

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/misfire")
write_basic_package_version_file(misfire-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT misfire NAMESPACE misfire:: FILE misfire-targets.cmake DESTINATION "${package_folder}")
install(FILES cmake/misfire-config.cmake cmake/find_toolkit.cmake cmake/MisfireCodecs.cmake cmake/MisfireSweep.cmake
              cmake/MisfireKernels.cmake cmake/embed_file.cmake "${PROJECT_BINARY_DIR}/misfire-config-version.cmake"
        DESTINATION "${package_folder}")

install(FILES CONTRIBUTING.md LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Misfire authors")
set(CPACK_PACKAGE_DESCRIPTION "Makes a CUDA driver fail on purpose, with or without a GPU: a command for unmodified
programs, a kit for GoogleTest and a C++20 runtime. The libraries need the CUDA 13 headers.")
set(CPACK_PACKAGE_FILE_NAME "misfire-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# A shlibs file would tell other packages that this one provides libcuda.so.1.
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS OFF)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libexpected-dev, liblz4-dev, libzstd-dev")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libgmock-dev)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS librapidcheck-dev)
include(CPack)
