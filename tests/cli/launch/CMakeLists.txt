misfire_add_test(launch SOURCES processors_test.cpp LIBRARIES misfire_cli)
