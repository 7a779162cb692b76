misfire_add_test(hardware
  SOURCES device_fault_test.cpp injected_job_test.cpp
  LIBRARIES wavelet_job misfire::testing rapidcheck)

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
add_test(NAME hardware.NightlyScripts
         COMMAND Python3::Interpreter -B "${PROJECT_SOURCE_DIR}/ci/runners/nightly/test_nightly.py")

if(MISFIRE_BUILD_BENCHMARKS AND MISFIRE_BUILD_COMMAND)
  add_custom_target(nightly_programs)
  add_dependencies(nightly_programs conformance_test differential_test hardware_test kernels_test runtime_test
                   threads_test pipeline wavelet misfire subject runtime_questions sequences kernels_bench runtime_bench
                   pool_baselines)
endif()
