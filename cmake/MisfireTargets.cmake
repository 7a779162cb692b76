# The settings that every target of this project shares.

function(misfire_configure_target target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wconversion -Wshadow -Wno-missing-field-initializers
                                           $<$<BOOL:${MISFIRE_WERROR}>:-Werror>)
  # When it optimises, GCC 12 sees an overlap in every "literal" + std::string.
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    target_compile_options(${target} PRIVATE -Wno-restrict)
  endif()
  if(MISFIRE_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=${MISFIRE_SANITIZE} -fno-sanitize-recover=all
                                             -fno-omit-frame-pointer)
    target_link_options(${target} PUBLIC -fsanitize=${MISFIRE_SANITIZE})
  endif()
endfunction()

# misfire_add_library(NAME SOURCE...): the static library misfire::NAME. Its public headers are in the
# folder's include/. A library sees only the headers of what it links, which keeps includes one-way.
function(misfire_add_library name)
  add_library(misfire_${name} STATIC ${ARGN})
  add_library(misfire::${name} ALIAS misfire_${name})
  target_include_directories(misfire_${name} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  misfire_configure_target(misfire_${name})
endfunction()

# misfire_add_program(NAME SOURCE...): an executable in the build's bin/.
function(misfire_add_program name)
  add_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
  misfire_configure_target(${name})
endfunction()
