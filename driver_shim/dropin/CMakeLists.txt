add_library(misfire_fallback SHARED src/fallback.cpp)
target_link_libraries(misfire_fallback PRIVATE misfire::cuda_headers ${CMAKE_DL_LIBS})
set_target_properties(misfire_fallback PROPERTIES OUTPUT_NAME misfire-fallback CXX_VISIBILITY_PRESET default)

add_library(misfire_dropin SHARED src/control.cpp src/crash_watch.cpp src/exports.cpp src/lookup.cpp
            src/private_interface.cpp src/process.cpp src/session.cpp src/snapshot.cpp src/switchboard.cpp)
target_link_libraries(misfire_dropin PRIVATE misfire::cudart misfire::journal misfire::fake misfire::trace ${CMAKE_DL_LIBS})
# It uses no symbol of that library, and yet has to depend on it.
target_link_libraries(misfire_dropin PRIVATE -Wl,--push-state,--no-as-needed misfire_fallback -Wl,--pop-state)
set_target_properties(misfire_dropin PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 CXX_VISIBILITY_PRESET hidden LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
  INSTALL_RPATH "$ORIGIN" BUILD_WITH_INSTALL_RPATH ON)
# It is never unloaded, since it has exit and fork handlers. LD_LIBRARY_PATH has to go before its own folder.
# Its symbols are bound at once, since binding one in a signal handler takes much of a small stack.
target_link_options(misfire_dropin PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
                                           LINKER:-Bsymbolic,-z,nodelete,-z,now,--enable-new-dtags,--gc-sections)
# A program may bring an older C++ library with it, or have none.
if(NOT MISFIRE_SANITIZE)
  target_link_options(misfire_dropin PRIVATE -static-libstdc++ -static-libgcc LINKER:--no-undefined)
endif()

# In a folder of their own, so that no program finds them by accident.
foreach(target misfire_fallback misfire_dropin)
  misfire_configure_target(${target})
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${MISFIRE_OUTPUT_DIR}/lib/misfire")
endforeach()
