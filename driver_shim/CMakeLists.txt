add_subdirectory(table)
if(NOT MISFIRE_BUILD_SHIM)
  return()
endif()

foreach(folder faults trace ptx hazards fake sweep)
  add_subdirectory(${folder})
endforeach()

add_library(misfire_driver_shim INTERFACE)
add_library(misfire::driver_shim ALIAS misfire_driver_shim)
target_link_libraries(misfire_driver_shim INTERFACE misfire::fake misfire::faults misfire::trace)

if(MISFIRE_BUILD_COMMAND)
  add_subdirectory(dropin)
endif()
if(MISFIRE_BUILD_KIT)
  add_subdirectory(testing)
endif()
