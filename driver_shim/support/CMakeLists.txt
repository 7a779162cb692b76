misfire_add_library(support src/demangle.cpp src/glob.cpp src/image_header.cpp src/processors.cpp
  src/quoting.cpp src/text.cpp src/utf8.cpp)
