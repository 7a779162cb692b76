misfire_add_library(trace
  src/structures.cpp
  src/trace.cpp
  src/trace_json.cpp
  src/trace_line.cpp
  src/trace_log.cpp)
target_link_libraries(misfire_trace PUBLIC misfire::sites)
