misfire_add_test(trace SOURCES trace_test.cpp LIBRARIES misfire::trace)
