misfire_add_test(ptx SOURCES access_test.cpp check_test.cpp control_test.cpp mistakes_test.cpp
  race_property_test.cpp text_test.cpp threads_test.cpp
  LIBRARIES misfire::ptx rapidcheck)
