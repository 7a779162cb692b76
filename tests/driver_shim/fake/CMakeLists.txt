misfire_add_test(fake TOGETHER
  SOURCES coverage_test.cpp device_test.cpp environment_test.cpp graph_test.cpp green_test.cpp host_budget_test.cpp
          kernel_test.cpp lazy_work_test.cpp loading_test.cpp memory_test.cpp peer_test.cpp progress_test.cpp
          refusal_test.cpp sharing_test.cpp stand_in_test.cpp
  LIBRARIES misfire::cudart misfire::fake misfire::faults misfire_test_images)
target_include_directories(fake_test PRIVATE "${PROJECT_SOURCE_DIR}/driver_shim/fake/src")
target_compile_definitions(fake_test PRIVATE MISFIRE_COVERAGE_PAGE="${PROJECT_SOURCE_DIR}/docs/coverage.md")
