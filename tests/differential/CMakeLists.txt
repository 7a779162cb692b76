misfire_add_test(differential
  SOURCES arithmetic_test.cpp case.cpp forms.cpp operand_values.cpp recording.cpp recording_test.cpp suite.cpp
  LIBRARIES misfire::fake fmt::fmt)
target_compile_definitions(differential_test PRIVATE MISFIRE_RECORDINGS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/recordings")
