misfire_add_client(subject subject/bugs.cpp subject/lookups.cpp subject/main.cpp subject/memory.cpp
  subject/programs.cpp)
target_include_directories(subject PRIVATE $<TARGET_PROPERTY:misfire_table,INTERFACE_INCLUDE_DIRECTORIES>)
misfire_add_mock_driver(mock_driver mock_driver.cpp)
misfire_add_mock_driver(mock_jit_link mock_jit_link.cpp)
set_target_properties(mock_jit_link PROPERTIES OUTPUT_NAME nvJitLink SOVERSION 13)

misfire_add_library(command_fixture fixture.cpp)
target_link_libraries(misfire_command_fixture PUBLIC misfire_cli misfire_test_support)
target_compile_definitions(misfire_command_fixture PUBLIC MISFIRE_BIN="${PROJECT_BINARY_DIR}/bin"
  MISFIRE_MOCK_DRIVER="$<TARGET_FILE_DIR:mock_driver>")
add_dependencies(misfire_command_fixture misfire mock_driver subject)

misfire_add_test(command SOURCES bugs_test.cpp dropin_test.cpp memory_test.cpp run_test.cpp sweep_test.cpp
                 LIBRARIES misfire::command_fixture)
target_compile_definitions(command_test PRIVATE MISFIRE_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}"
                                                MISFIRE_MOCK_JIT_LINK="$<TARGET_FILE:mock_jit_link>"
                                                MISFIRE_SANITIZERS="${MISFIRE_SANITIZE}")
add_dependencies(command_test mock_jit_link)
