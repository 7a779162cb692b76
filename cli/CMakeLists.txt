find_package(nlohmann_json 3.11 REQUIRED)

# All but main, so that tests can link it.
add_library(misfire_cli STATIC
  src/files.cpp)
misfire_configure_target(misfire_cli)
target_include_directories(misfire_cli PUBLIC src)
target_link_libraries(misfire_cli PUBLIC misfire::sweep misfire::trace fmt::fmt nlohmann_json::nlohmann_json)
