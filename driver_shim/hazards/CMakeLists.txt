misfire_add_library(hazards src/finding.cpp src/history.cpp src/host_watch.cpp src/order.cpp)
