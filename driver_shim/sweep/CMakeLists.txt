misfire_add_library(sweep
  src/causes.cpp
  src/conclusion.cpp
  src/expected_output.cpp
  src/fault_choice.cpp
  src/forking.cpp
  src/judge.cpp
  src/leaks.cpp
  src/observer.cpp
  src/output_words.cpp
  src/run_log.cpp
  src/snapshot_plan.cpp
  src/sweep_engine.cpp
  src/sweep_report.cpp)
target_link_libraries(misfire_sweep PUBLIC misfire::faults misfire::hazards)
