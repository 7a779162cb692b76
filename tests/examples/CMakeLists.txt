misfire_add_test(wavelet
  SOURCES job_properties_test.cpp job_test.cpp pgm_test.cpp
  LIBRARIES wavelet_job misfire::testing rapidcheck)

misfire_add_test(pipeline SOURCES pipeline_test.cpp LIBRARIES pipeline_frames misfire::testing)

# wavelet_command_test(NAME PATTERN ARGUMENT...): the example's output must match the pattern.
function(wavelet_command_test name pattern)
  add_test(NAME wavelet.Command.${name} COMMAND wavelet ${ARGN})
  set_tests_properties(wavelet.Command.${name} PROPERTIES PASS_REGULAR_EXPRESSION "${pattern}"
                                                          FAIL_REGULAR_EXPRESSION "Sanitizer")
endfunction()

set(image "${PROJECT_SOURCE_DIR}/examples/wavelet/rings.pgm")
wavelet_command_test(RunsTheJob "97x61, 3 levels, 6 launches: .* the round trip is exact" "${image}")
wavelet_command_test(ShowsTheQuarantine "context poisoned: 4 buffers \\(78684 bytes\\)"
                     --inject @wait:when=1 "${image}")
wavelet_command_test(ReportsARuleThatNeverFired "never fired: cuMemAlloc:when=9" --inject cuMemAlloc:when=9 "${image}")
wavelet_command_test(NamesABadRule "did you mean 'cuMemAlloc'" --inject cuMemAloc "${image}")
wavelet_command_test(NamesAMissingImage "none.pgm: No such file" none.pgm)
