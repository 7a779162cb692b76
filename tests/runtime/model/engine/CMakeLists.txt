# Scenarios, the model of the runtime and the comparison of the two. The property, the fuzzer and the
# benchmark share it, so it needs no test framework.
misfire_add_library(model
  src/event_model.cpp src/gate_model.cpp src/outcome.cpp src/pool_model.cpp src/query_model.cpp src/rig.cpp
  src/scenario.cpp src/session.cpp src/session_foreign.cpp src/session_holds.cpp src/session_memory.cpp
  src/session_streams.cpp src/transcript.cpp)
target_link_libraries(misfire_model PUBLIC misfire::faults PRIVATE misfire::fake misfire::runtime)

misfire_add_program(scenario_soak soak.cpp)
target_link_libraries(scenario_soak PRIVATE misfire::model)
