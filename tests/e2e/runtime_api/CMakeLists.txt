misfire_add_cuda_client(runtime_subject runtime_subject.cu)
target_link_libraries(runtime_subject PRIVATE misfire_dropin)
misfire_add_cuda_client(runtime_bugs runtime_bugs.cu -lineinfo)

# It knows the CUDA 12 library only by what that exports, since the toolkit has the headers of CUDA 13.
misfire_add_program(cuda12_subject cuda12_subject.cpp)
target_link_libraries(cuda12_subject PRIVATE misfire_cudart12)
set_target_properties(cuda12_subject PROPERTIES SKIP_BUILD_RPATH ON)

# These join the command's other tests, which spares the build a program.
target_sources(command_test PRIVATE runtime_api_test.cpp)
target_include_directories(command_test PRIVATE ../command)
target_compile_definitions(command_test PRIVATE MISFIRE_RUNTIME_ANSWERS="${PROJECT_SOURCE_DIR}/tests/gpu/runtime_api/answers.tsv")
add_dependencies(command_test cuda12_subject runtime_bugs runtime_questions runtime_subject)
