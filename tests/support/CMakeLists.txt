# Helpers that several test programs share, included as "support/...".
add_library(misfire_test_support INTERFACE)
target_include_directories(misfire_test_support INTERFACE "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(misfire_test_support INTERFACE GTest::gmock)

add_subdirectory(images)
