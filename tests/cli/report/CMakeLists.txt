misfire_add_test(report TOGETHER
  SOURCES forms_test.cpp json_form_test.cpp merge_test.cpp places_test.cpp sarif_test.cpp shown_frames_test.cpp
          suppressions_test.cpp terminal_test.cpp
  LIBRARIES misfire_cli)
target_compile_definitions(report_test PRIVATE
  MISFIRE_SAVED_REPORT="${CMAKE_CURRENT_SOURCE_DIR}/format_1.json"
  MISFIRE_SITE_PROGRAMS="${CMAKE_CURRENT_BINARY_DIR}"
  MISFIRE_OBJCOPY="${CMAKE_OBJCOPY}")

# site_program(NAME COMPILE_OPTIONS LINK_OPTIONS): built in the same way under every preset.
function(site_program name compile_options link_options)
  add_executable(${name} site_program.cpp)
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)
  target_compile_options(${name} PRIVATE -O2 -g ${compile_options})
  target_link_options(${name} PRIVATE ${link_options})
  target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS})
  add_dependencies(report_test ${name})
endfunction()

site_program(sites_movable -fPIE "-pie;LINKER:--build-id")
site_program(sites_fixed -fno-PIE "-no-pie;LINKER:--build-id=none")
