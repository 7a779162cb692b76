misfire_add_client(subject subject/bugs.cpp subject/lookups.cpp subject/main.cpp subject/programs.cpp)
target_include_directories(subject PRIVATE $<TARGET_PROPERTY:misfire_table,INTERFACE_INCLUDE_DIRECTORIES>)
misfire_add_mock_driver(mock_driver mock_driver.cpp)

misfire_add_test(command SOURCES bugs_test.cpp dropin_test.cpp fixture.cpp run_test.cpp sweep_test.cpp LIBRARIES misfire_cli)
target_compile_definitions(command_test PRIVATE MISFIRE_BIN="${PROJECT_BINARY_DIR}/bin"
  MISFIRE_MOCK_DRIVER="$<TARGET_FILE_DIR:mock_driver>" MISFIRE_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}")
add_dependencies(command_test misfire mock_driver subject)
