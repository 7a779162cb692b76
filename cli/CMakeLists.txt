# All but main, so that tests can link it.
add_library(misfire_cli STATIC
  src/base/files.cpp
  src/base/json_input.cpp
  src/commands/build.cpp
  src/commands/doctor.cpp
  src/commands/merge.cpp
  src/commands/option_values.cpp
  src/commands/progress.cpp
  src/commands/reporter.cpp
  src/commands/run.cpp
  src/commands/sweep.cpp
  src/commands/sweep_runs.cpp
  src/convert/from_faultinj.cpp
  src/convert/from_trace.cpp
  src/convert/perfetto.cpp
  src/convert/process_failures.cpp
  src/convert/trace_reader.cpp
  src/launch/child.cpp
  src/launch/endings.cpp
  src/launch/environment.cpp
  src/launch/interruption.cpp
  src/launch/launcher.cpp
  src/launch/libraries.cpp
  src/launch/outputs.cpp
  src/launch/shortfalls.cpp
  src/launch/snapshot.cpp
  src/launch/stopped_process.cpp
  src/rebuild/compile_line.cpp
  src/rebuild/link_line.cpp
  src/rebuild/response_files.cpp
  src/report/grid.cpp
  src/report/html_grid.cpp
  src/report/html_page.cpp
  src/report/html_style.cpp
  src/report/html_timeline.cpp
  src/report/json_form.cpp
  src/report/junit.cpp
  src/report/merge.cpp
  src/report/output.cpp
  src/report/places.cpp
  src/report/sarif.cpp
  src/report/shown_frames.cpp
  src/report/suppressions.cpp
  src/report/terminal.cpp
  src/report/wording.cpp)
misfire_configure_target(misfire_cli)
target_include_directories(misfire_cli PUBLIC src)
# A wheel cannot ask for the release of fmt that it was built with.
set(fmt fmt::fmt)
if(SKBUILD)
  set(fmt fmt::fmt-header-only)
endif()
target_link_libraries(misfire_cli PUBLIC misfire::journal misfire::trace ${fmt} nlohmann_json::nlohmann_json)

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
target_compile_definitions(misfire_cli
  PRIVATE MISFIRE_BUILT_DROPIN="${built}" MISFIRE_INSTALLED_DROPIN="${installed}")

misfire_add_preloaded_library(misfire_build_hook preload/build_hook.cpp)
target_include_directories(misfire_build_hook PRIVATE src)
set_target_properties(misfire_build_hook PROPERTIES OUTPUT_NAME misfire-build)

misfire_add_preloaded_library(misfire_jit_hook preload/jit_hook.cpp)
target_link_libraries(misfire_jit_hook PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(misfire_jit_hook PROPERTIES OUTPUT_NAME misfire-jit)

misfire_add_program(misfire src/main.cpp)
add_executable(misfire::command ALIAS misfire)
target_link_libraries(misfire PRIVATE misfire_cli CLI11::CLI11)
add_dependencies(misfire misfire_build_hook misfire_cudart12 misfire_cudart13 misfire_dropin misfire_jit_hook)

if(MISFIRE_BUILD_KIT)
  add_subdirectory(redirect)
endif()
