misfire_add_library(faults
  src/call_set.cpp
  src/injector.cpp
  src/narrowing.cpp
  src/parsing.cpp
  src/plan.cpp
  src/rule.cpp
  src/rule_syntax.cpp
  src/rulebook.cpp
  src/spelling.cpp
  src/units.cpp)
target_link_libraries(misfire_faults PUBLIC misfire::sites)
