misfire_add_test(kit
  SOURCES generators_test.cpp matchers_test.cpp mock_driver_test.cpp sweep_test.cpp testbed_test.cpp
  LIBRARIES misfire::testing misfire::runtime rapidcheck)
