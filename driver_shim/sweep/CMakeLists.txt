misfire_add_library(sweep
  src/fault_choice.cpp
  src/judge.cpp
  src/observer.cpp
  src/run_log.cpp
  src/sweep_engine.cpp
  src/sweep_report.cpp)
target_link_libraries(misfire_sweep PUBLIC misfire::faults misfire::hazards)
