misfire_add_test(support SOURCES glob_test.cpp processors_test.cpp text_test.cpp LIBRARIES misfire::support)
