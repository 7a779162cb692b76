file(GLOB sources CONFIGURE_DEPENDS *.cpp)
misfire_add_test(fake TOGETHER
  SOURCES ${sources}
  LIBRARIES misfire::cudart misfire::fake misfire::faults misfire_test_images)
target_include_directories(fake_test PRIVATE "${PROJECT_SOURCE_DIR}/driver_shim/fake/src")
target_compile_definitions(fake_test PRIVATE MISFIRE_COVERAGE_PAGE="${PROJECT_SOURCE_DIR}/docs/coverage.md")
