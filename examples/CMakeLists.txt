find_package(CLI11 REQUIRED)

# Each job is a library of its own so that the tests run the very code that the example does.
add_library(wavelet_job STATIC wavelet/fault_sweep.cpp wavelet/job.cpp wavelet/pgm.cpp)
misfire_configure_target(wavelet_job)
target_include_directories(wavelet_job PUBLIC .)
target_link_libraries(wavelet_job PUBLIC misfire::kernels PRIVATE misfire::faults misfire::trace fmt::fmt)

misfire_add_program(wavelet wavelet/main.cpp)
target_link_libraries(wavelet PRIVATE wavelet_job misfire::fake misfire::faults CLI11::CLI11 fmt::fmt)

add_library(pipeline_frames STATIC pipeline/pipeline.cpp)
misfire_configure_target(pipeline_frames)
misfire_embed_kernels(pipeline_frames pipeline/frame_kernel.cu)
target_include_directories(pipeline_frames PUBLIC .)
target_link_libraries(pipeline_frames PUBLIC misfire::runtime)

misfire_add_program(pipeline pipeline/main.cpp)
target_link_libraries(pipeline PRIVATE pipeline_frames CLI11::CLI11 fmt::fmt)

# For the tests of the manual. ci/demo builds it as a user would.
if(MISFIRE_BUILD_TESTS)
  misfire_add_cuda_client(squares squares/squares.cu)
endif()
