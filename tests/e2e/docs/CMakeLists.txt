file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/docs/*.md")
set(examples "${CMAKE_CURRENT_BINARY_DIR}/generated/examples.cpp")
add_custom_command(OUTPUT "${examples}" DEPENDS ${pages} extract_examples.cmake VERBATIM
  COMMAND "${CMAKE_COMMAND}" "-DPAGES=${pages}" "-DOUTPUT=${examples}"
          -P "${CMAKE_CURRENT_SOURCE_DIR}/extract_examples.cmake")
misfire_add_test(docs SOURCES "${examples}" LIBRARIES misfire::testing misfire::runtime misfire::kernels rapidcheck)
set_target_properties(docs_test PROPERTIES UNITY_BUILD OFF)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME docs.CommandsRunAndLinksResolve
         COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/manual_test.py")
set_tests_properties(docs.CommandsRunAndLinksResolve PROPERTIES ENVIRONMENT "MISFIRE_BIN=${PROJECT_BINARY_DIR}/bin")
