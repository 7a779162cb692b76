misfire_add_test(sweep SOURCES causes_test.cpp engine_test.cpp leaks_test.cpp output_test.cpp simulation.cpp
                               snapshot_plan_test.cpp
                 LIBRARIES misfire::sweep)
target_include_directories(sweep_test PRIVATE "${PROJECT_SOURCE_DIR}/driver_shim/sweep/src")
