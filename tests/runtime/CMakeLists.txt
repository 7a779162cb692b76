misfire_add_library(runtime_fixture fixture.cpp spare_contexts.cpp)
target_link_libraries(misfire_runtime_fixture PUBLIC misfire::runtime misfire::testing misfire_test_support)

misfire_add_test(runtime TOGETHER
  SOURCES borrowing_test.cpp cccl_resource_test.cpp context_test.cpp error_test.cpp event_test.cpp gate_test.cpp
          guard_test.cpp heap_test.cpp host_memory_test.cpp module_test.cpp out_of_memory_test.cpp pool_test.cpp
          profiler.cpp progress_test.cpp queued_execution_test.cpp stage_test.cpp staging_test.cpp
          stream_order_test.cpp stream_test.cpp sweep_test.cpp teardown_test.cpp try_test.cpp typed_test.cpp
  LIBRARIES misfire::runtime_fixture misfire_test_images)
target_include_directories(runtime_test SYSTEM PRIVATE "${MISFIRE_CUDA_INCLUDE_DIR}/cccl")
target_compile_definitions(runtime_test PRIVATE LIBCUDACXX_ENABLE_EXPERIMENTAL_MEMORY_RESOURCE)
# heap_test.cpp stands in front of operator new. Replacing it would turn off some of AddressSanitizer's checks.
target_link_options(runtime_test PRIVATE LINKER:--wrap=_Znwm)

# A program of its own, so that the ThreadSanitizer build needs little else.
misfire_add_test(threads TOGETHER
  SOURCES threads/contention_test.cpp threads/interleaving_test.cpp
  LIBRARIES misfire::runtime_fixture rapidcheck)

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
add_test(NAME mutants.EveryMutantMatchesTheSourceOnce
         COMMAND Python3::Interpreter "${PROJECT_SOURCE_DIR}/ci/runners/mutants.py" --check)
