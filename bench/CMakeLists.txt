find_package(benchmark REQUIRED)

# misfire_add_benchmark(NAME SOURCES file... LIBRARIES target...): the Google Benchmark program NAME_bench.
function(misfire_add_benchmark name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  misfire_add_program(${name}_bench ${arg_SOURCES})
  target_link_libraries(${name}_bench PRIVATE ${arg_LIBRARIES} benchmark::benchmark_main)
  target_include_directories(${name}_bench PRIVATE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
endfunction()

misfire_add_benchmark(scenario SOURCES scenario_bench.cpp LIBRARIES misfire::model)
misfire_add_benchmark(fake SOURCES fake_bench.cpp LIBRARIES misfire::fake)
misfire_add_benchmark(scale SOURCES scale_bench.cpp LIBRARIES misfire::fake)
add_subdirectory(runtime)
add_subdirectory(kernels)

find_package(OpenCL REQUIRED)
misfire_add_benchmark(executor SOURCES executor/executor_bench.cpp executor/native.cpp executor/pocl.cpp
  LIBRARIES misfire::fake OpenCL::OpenCL)
misfire_embed_kernels(executor_bench executor/workloads.cu)
set_source_files_properties(executor/native.cpp PROPERTIES COMPILE_OPTIONS -O2)

if(MISFIRE_BUILD_COMMAND)
  # A driver that does nothing, so that all the time of a call is Misfire's.
  misfire_add_mock_driver(idle_driver command/idle_driver.cpp)
  misfire_add_client(call_loop command/call_loop.cpp)
  misfire_add_benchmark(command SOURCES command/command_bench.cpp LIBRARIES misfire_cli)
  target_compile_definitions(command_bench PRIVATE MISFIRE_BIN="${PROJECT_BINARY_DIR}/bin"
                                                   MISFIRE_IDLE_DRIVER="$<TARGET_FILE_DIR:idle_driver>")
  add_dependencies(command_bench misfire call_loop idle_driver)
endif()
