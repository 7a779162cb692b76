add_library(misfire_sequences STATIC
  bench.cpp comparison.cpp ordering.cpp recording.cpp sequence.cpp session.cpp transcript.cpp worker.cpp
  steps/capture_steps.cpp steps/context_steps.cpp steps/event_steps.cpp steps/graph_exec_steps.cpp
  steps/graph_steps.cpp steps/memory_steps.cpp steps/node_parameters.cpp steps/pool_steps.cpp steps/stream_steps.cpp
  steps/work_steps.cpp)
misfire_configure_target(misfire_sequences)
target_include_directories(misfire_sequences PUBLIC .)
target_link_libraries(misfire_sequences PUBLIC misfire::fake)

misfire_add_program(sequences main.cpp)
target_link_libraries(sequences PRIVATE misfire_sequences)

misfire_add_test(sequences TOGETHER
  SOURCES sequences_test.cpp
  LIBRARIES misfire_sequences misfire::faults)
target_compile_definitions(sequences_test PRIVATE MISFIRE_SAMPLE="${CMAKE_CURRENT_SOURCE_DIR}/sample.sequences")
