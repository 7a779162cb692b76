misfire_add_library(hazards src/finding.cpp)
