misfire_add_test(convert TOGETHER
  SOURCES faultinj_test.cpp from_trace_test.cpp replay_test.cpp trace_file_test.cpp
  LIBRARIES misfire_cli misfire::fake)
target_compile_definitions(convert_test PRIVATE MISFIRE_SAVED_TRACE="${CMAKE_CURRENT_SOURCE_DIR}/format1.jsonl")
