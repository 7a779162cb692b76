# misfire_add_sweep(NAME name COMMAND program [argument...] [OPTIONS option...]): a CTest test that runs
#   misfire sweep option... -- program argument...
# and fails on a finding. The program is an executable target that is already defined, or else a path.
function(misfire_add_sweep)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" NAME "COMMAND;OPTIONS")
  if("${arg_NAME}" STREQUAL "" OR "${arg_COMMAND}" STREQUAL "" OR DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: misfire_add_sweep(NAME name COMMAND program [argument...] [OPTIONS option...])")
  endif()
  if(NOT TARGET misfire::command)
    message(FATAL_ERROR "misfire_add_sweep needs the misfire command, and this build of Misfire leaves it out. It "
                        "takes MISFIRE_BUILD_COMMAND=ON, zstd, lz4, fmt, nlohmann_json, CLI11 and elfutils.")
  endif()

  # Built from source, the command joins the default build only once a sweep needs it.
  get_target_property(command misfire::command ALIASED_TARGET)
  if(command)
    set_target_properties(${command} PROPERTIES EXCLUDE_FROM_ALL OFF)
  endif()

  # In brackets, because expanding a list would drop an empty argument.
  set(options "")
  foreach(word IN LISTS arg_OPTIONS)
    string(APPEND options " [==[${word}]==]")
  endforeach()
  set(program "")
  foreach(word IN LISTS arg_COMMAND)
    if(program STREQUAL "" AND TARGET "${word}")
      set(word "$<TARGET_FILE:${word}>")
    endif()
    string(APPEND program " [==[${word}]==]")
  endforeach()
  cmake_language(EVAL CODE "add_test(NAME [==[${arg_NAME}]==] COMMAND misfire::command sweep ${options} -- ${program})")
endfunction()
