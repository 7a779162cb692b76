foreach(folder table faults trace ptx hazards fake sweep)
  add_subdirectory(${folder})
endforeach()

find_package(GTest)
if(TARGET GTest::gmock)
  add_subdirectory(testing)
endif()
