misfire_add_library(hazards src/clock.cpp src/finding.cpp src/history.cpp src/host_watch.cpp src/order.cpp)
