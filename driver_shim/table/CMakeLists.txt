misfire_add_library(table
  src/call.cpp
  src/entry.cpp
  src/kernel_names.cpp
  src/layer.cpp
  src/loader.cpp
  src/result_code.cpp
  src/site.cpp)
target_link_libraries(misfire_table PUBLIC misfire::support misfire::cuda_headers tl::expected Threads::Threads
                                    PRIVATE ${CMAKE_DL_LIBS})
