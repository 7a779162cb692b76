# Real shared libraries, so that the loader is tested through dlopen itself.
function(add_driver_library name)
  add_library(${name} MODULE driver_library.cpp)
  misfire_configure_target(${name})
  target_link_libraries(${name} PRIVATE misfire::cuda_headers)
  target_compile_definitions(${name} PRIVATE ${ARGN})
  add_dependencies(table_test ${name})
  string(TOUPPER ${name} macro)
  target_compile_definitions(table_test PRIVATE ${macro}="$<TARGET_FILE:${name}>")
endfunction()

misfire_add_test(table
  SOURCES call_test.cpp entry_test.cpp layer_test.cpp loader_test.cpp per_thread_test.cpp
  LIBRARIES misfire::table)
set_source_files_properties(per_thread_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_driver_library(old_driver INIT_RESULT=CUDA_SUCCESS DEVICE_COUNT=1)
add_driver_library(stub_driver INIT_RESULT=CUDA_ERROR_STUB_LIBRARY DEVICE_COUNT=0)
add_driver_library(deviceless_driver INIT_RESULT=CUDA_ERROR_NO_DEVICE DEVICE_COUNT=0)
add_driver_library(empty_driver INIT_RESULT=CUDA_SUCCESS DEVICE_COUNT=0)
add_driver_library(broken_driver INIT_RESULT=CUDA_ERROR_SYSTEM_DRIVER_MISMATCH DEVICE_COUNT=0)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME table.EntryPointListMatchesTheToolkit
         COMMAND Python3::Interpreter -B "${PROJECT_SOURCE_DIR}/driver_shim/table/generate/generate.py" --check
                 "${MISFIRE_CUDA_INCLUDE_DIR}")
set_tests_properties(table.EntryPointListMatchesTheToolkit PROPERTIES SKIP_RETURN_CODE 77)
