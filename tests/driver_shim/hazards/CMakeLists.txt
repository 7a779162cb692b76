misfire_add_test(hazards SOURCES calls_test.cpp clock_test.cpp early_use_test.cpp ending_test.cpp graph_test.cpp
                         overrun_test.cpp memory_test.cpp race_property_test.cpp
                         surface_test.cpp
                 LIBRARIES misfire::testing rapidcheck)
