if(MISFIRE_SANITIZE)
  return()  # These programs have no sanitizer to load such a drop-in with. ci/package runs them on the installation.
endif()

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
foreach(script forking generated_programs ordinary_programs)
  add_test(NAME verdicts.${script} COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/${script}_test.py")
  set_tests_properties(verdicts.${script} PROPERTIES ENVIRONMENT
    "MISFIRE_BIN=${PROJECT_BINARY_DIR}/bin;CUDA_INCLUDE=${MISFIRE_CUDA_INCLUDE_DIR}")
endforeach()
