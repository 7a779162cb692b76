misfire_add_test(fake TOGETHER
  SOURCES kernel_test.cpp lazy_work_test.cpp loading_test.cpp refusal_test.cpp stand_in_test.cpp
          memory_test.cpp peer_test.cpp
          coverage_test.cpp device_test.cpp graph_test.cpp
  LIBRARIES misfire::cudart misfire::fake misfire_test_images)
target_compile_definitions(fake_test PRIVATE MISFIRE_COVERAGE_PAGE="${PROJECT_SOURCE_DIR}/docs/coverage.md")
