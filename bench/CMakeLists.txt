find_package(benchmark REQUIRED)

# misfire_add_benchmark(NAME SOURCES file... LIBRARIES target...): the Google Benchmark program NAME_bench.
function(misfire_add_benchmark name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  misfire_add_program(${name}_bench ${arg_SOURCES})
  target_link_libraries(${name}_bench PRIVATE ${arg_LIBRARIES} benchmark::benchmark_main)
endfunction()

misfire_add_benchmark(scenario SOURCES scenario_bench.cpp LIBRARIES misfire::model)

misfire_add_benchmark(executor SOURCES executor/executor_bench.cpp executor/native.cpp LIBRARIES misfire::fake)
misfire_embed_kernels(executor_bench executor/workloads.cu)
set_source_files_properties(executor/native.cpp PROPERTIES COMPILE_OPTIONS -O2)
