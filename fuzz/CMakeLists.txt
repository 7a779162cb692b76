# misfire_add_fuzzer(NAME SOURCES file... LIBRARIES target...): the libFuzzer program NAME_fuzzer. ci/fuzz gives
# it corpus/NAME/ and NAME.dict if they exist. Other builds only compile it, so that warnings and lint see it.
add_custom_target(fuzzers)
function(misfire_add_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  if(MISFIRE_BUILD_FUZZERS)
    misfire_add_program(${name}_fuzzer ${arg_SOURCES})
    target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name}_fuzzer OBJECT ${arg_SOURCES})
    misfire_configure_target(${name}_fuzzer)
  endif()
  target_link_libraries(${name}_fuzzer PRIVATE ${arg_LIBRARIES})
  add_dependencies(fuzzers ${name}_fuzzer)
endfunction()

misfire_add_fuzzer(image SOURCES image_fuzzer.cpp LIBRARIES misfire::ptx)
misfire_add_fuzzer(plan SOURCES plan_fuzzer.cpp LIBRARIES misfire::faults)
misfire_add_fuzzer(scenario SOURCES scenario_fuzzer.cpp LIBRARIES misfire::model)
