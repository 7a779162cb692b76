# All but main, so that tests can link it.
add_library(misfire_cli STATIC
  src/convert/from_faultinj.cpp
  src/convert/from_trace.cpp
  src/convert/perfetto.cpp
  src/convert/process_failures.cpp
  src/convert/trace_reader.cpp
  src/child.cpp
  src/doctor.cpp
  src/interruption.cpp
  src/journals.cpp
  src/launcher.cpp
  src/libraries.cpp
  src/option_values.cpp
  src/outputs.cpp
  src/progress.cpp
  src/publisher.cpp
  src/run.cpp
  src/sweep.cpp
  src/json_input.cpp
  src/files.cpp)
misfire_configure_target(misfire_cli)
target_include_directories(misfire_cli PUBLIC src)
target_link_libraries(misfire_cli PUBLIC misfire_run_files misfire::trace fmt::fmt nlohmann_json::nlohmann_json)
add_subdirectory(src/report)

# The way from the command to the drop-in, in the build tree and once installed.
set(built ../lib/misfire)
set(installed ${built})
if(PROJECT_IS_TOP_LEVEL)
  set(installed "${CMAKE_INSTALL_FULL_LIBDIR}/misfire")
  # An absolute folder stays where it is, whatever prefix the installation is given.
  if(NOT IS_ABSOLUTE "${CMAKE_INSTALL_LIBDIR}")
    file(RELATIVE_PATH installed "${CMAKE_INSTALL_FULL_BINDIR}" "${installed}")
  endif()
endif()
target_compile_definitions(misfire_cli PUBLIC MISFIRE_VERSION="${PROJECT_VERSION}"
  PRIVATE MISFIRE_BUILT_DROPIN="${built}" MISFIRE_INSTALLED_DROPIN="${installed}")

misfire_add_program(misfire src/main.cpp)
add_executable(misfire::command ALIAS misfire)
target_link_libraries(misfire PRIVATE misfire_cli CLI11::CLI11)
add_dependencies(misfire misfire_dropin)
