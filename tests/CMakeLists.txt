find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)
add_compile_options($<$<CONFIG:Release>:-Og>)  # -O2 is for what is tested; on the tests it would only slow the build

add_subdirectory(support)

# misfire_add_test(NAME [TOGETHER] SOURCES file... LIBRARIES target...): the GoogleTest program NAME_test.
# Under a sanitizer, starting a process costs more than most tests do, so with TOGETHER they share one. That would hide
# a skip, so it is for programs that skip nothing on the fake.
function(misfire_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg TOGETHER "" "SOURCES;LIBRARIES")
  misfire_add_program(${name}_test ${arg_SOURCES})
  target_link_libraries(${name}_test PRIVATE ${arg_LIBRARIES} misfire_test_support GTest::gmock_main)
  if(arg_TOGETHER AND MISFIRE_SANITIZE)
    add_test(NAME ${name}.All COMMAND ${name}_test --gtest_brief=1)
    set_tests_properties(${name}.All PROPERTIES FAIL_REGULAR_EXPRESSION "\\[  SKIPPED \\]| 0 tests from")
  else()
    gtest_discover_tests(${name}_test TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                         NO_PRETTY_VALUES)
  endif()
endfunction()

# These mirror the source.
foreach(folder support table sites faults trace ptx hazards fake sweep journal testing)
  add_subdirectory(driver_shim/${folder})
endforeach()
foreach(folder runtime runtime/model kernels examples cli cmake)
  add_subdirectory(${folder})
endforeach()

# These ask a GPU where there is one, and these use Misfire from outside.
foreach(folder gpu/conformance gpu/differential gpu/hardware gpu/runtime_api gpu/sequences e2e/command e2e/docs
               e2e/released e2e/runtime_api e2e/verdicts)
  add_subdirectory(${folder})
endforeach()

# For the linter: sources that a test builds for itself, or that only another configuration builds.
if(TARGET misfire_redirect)
  add_library(linted_programs OBJECT EXCLUDE_FROM_ALL
    e2e/outside/c_library_test.cpp e2e/outside/cu_library_test.cpp e2e/outside/kit_test.cpp
    e2e/outside/runtime_user.cpp e2e/outside/shim_user.cpp e2e/verdicts/habits.cpp e2e/verdicts/mock_openblas.cpp
    ../driver_shim/sites/src/no_source_finder.cpp)
  target_link_libraries(linted_programs PRIVATE misfire::runtime misfire::driver_shim misfire::redirect)
  set_target_properties(linted_programs PROPERTIES UNITY_BUILD OFF)
endif()
