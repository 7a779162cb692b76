misfire_add_library(testing
  src/failing_memory.cpp
  src/matchers.cpp
  src/mock_driver.cpp
  src/parking.cpp
  src/redirection.cpp
  src/sweep.cpp
  src/testbed.cpp)
target_link_libraries(misfire_testing PUBLIC misfire::fake misfire::sweep misfire::trace GTest::gmock)
