foreach(folder table faults trace ptx hazards fake sweep)
  add_subdirectory(${folder})
endforeach()

if(MISFIRE_BUILD_COMMAND)
  add_subdirectory(dropin)
endif()

find_package(GTest)
if(TARGET GTest::gmock)
  add_subdirectory(testing)
endif()
