foreach(codec zstd lz4)
  find_path(MISFIRE_${codec}_INCLUDE_DIR ${codec}.h REQUIRED)
  find_library(MISFIRE_${codec}_LIBRARY ${codec} REQUIRED)
endforeach()

misfire_add_library(ptx
  src/image.cpp
  src/lexer.cpp
  src/outline.cpp
  src/vocabulary.cpp)
target_include_directories(misfire_ptx SYSTEM PRIVATE ${MISFIRE_zstd_INCLUDE_DIR} ${MISFIRE_lz4_INCLUDE_DIR})
target_link_libraries(misfire_ptx PUBLIC tl::expected PRIVATE ${MISFIRE_zstd_LIBRARY} ${MISFIRE_lz4_LIBRARY})
