misfire_add_test(faults TOGETHER
  SOURCES effect_test.cpp injector_test.cpp matching_test.cpp plan_test.cpp rule_test.cpp units_test.cpp
  LIBRARIES misfire::faults)
