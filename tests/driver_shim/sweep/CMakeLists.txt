misfire_add_test(sweep SOURCES causes_test.cpp engine_test.cpp leaks_test.cpp output_test.cpp simulation.cpp
                 LIBRARIES misfire::sweep)
