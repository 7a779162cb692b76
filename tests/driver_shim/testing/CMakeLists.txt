misfire_add_test(kit TOGETHER
  SOURCES generators_test.cpp matchers_test.cpp mock_driver_test.cpp sweep_test.cpp testbed_test.cpp
  LIBRARIES misfire::testing misfire::runtime rapidcheck)
target_compile_options(kit_test PRIVATE -g1)  # some tests look for their own lines in call stacks
