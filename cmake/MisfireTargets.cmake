# The settings that every target of this project shares.

# Holds bin/ and lib/. The command finds the drop-in by its name and by its place in here, so neither a generator
# nor an enclosing project may change those.
set(MISFIRE_OUTPUT_DIR "${PROJECT_BINARY_DIR}")
if(CMAKE_CONFIGURATION_TYPES)
  string(APPEND MISFIRE_OUTPUT_DIR "/$<CONFIG>")
endif()
set(CMAKE_DEBUG_POSTFIX "")

function(misfire_configure_target target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wconversion -Wshadow -Wno-missing-field-initializers
                                           $<$<BOOL:${MISFIRE_WERROR}>:-Werror>)
  # When it optimises, GCC 12 sees an overlap in every "literal" + std::string.
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    target_compile_options(${target} PRIVATE -Wno-restrict)
  endif()
  # In C++, only Clang counts this as a part of -Wconversion.
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    target_compile_options(${target} PRIVATE -Wno-sign-conversion)
    target_compile_options(${target} PRIVATE -Wthread-safety)
  endif()
  if(MISFIRE_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=${MISFIRE_SANITIZE} -fno-sanitize-recover=all
                                             -fno-omit-frame-pointer)
    target_link_options(${target} PUBLIC -fsanitize=${MISFIRE_SANITIZE})
  endif()
endfunction()

# For a target that serves a C interface: a program may pass any number for an enumeration, and must get an error code.
function(misfire_take_any_enumerator target)
  if(MISFIRE_SANITIZE MATCHES undefined)
    target_compile_options(${target} PRIVATE -fno-sanitize=enum)
  endif()
endfunction()

# misfire_add_library(NAME SOURCE...): the static library misfire::NAME. Its public headers are in the
# folder's include/. A library sees only the headers of what it links; check_includes.cmake does the rest.
function(misfire_add_library name)
  add_library(misfire_${name} STATIC ${ARGN})
  add_library(misfire::${name} ALIAS misfire_${name})
  target_include_directories(misfire_${name} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  misfire_configure_target(misfire_${name})
endfunction()

# misfire_add_preloaded_library(NAME SOURCE...): a library beside the drop-in that goes into other people's processes.
# So it has no sanitizer, and no C++ library that could differ from theirs.
function(misfire_add_preloaded_library name)
  add_library(${name} SHARED ${ARGN})
  set(MISFIRE_SANITIZE "")
  misfire_configure_target(${name})
  target_compile_options(${name} PRIVATE -fno-exceptions -fno-sanitize=all)
  target_link_options(${name} PRIVATE -fno-sanitize=all LINKER:--as-needed,--no-undefined)
  set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
                                           LIBRARY_OUTPUT_DIRECTORY "${MISFIRE_OUTPUT_DIR}/lib/misfire")
endfunction()

# misfire_add_program(NAME SOURCE...): an executable in the build's bin/.
function(misfire_add_program name)
  add_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${MISFIRE_OUTPUT_DIR}/bin")
  misfire_configure_target(${name})
endfunction()

# misfire_add_client(NAME SOURCE...): a program like a user's, which needs a libcuda.so.1 and does not say where.
# The drop-in serves to link it, since not every toolkit has NVIDIA's stub.
function(misfire_add_client name)
  misfire_add_program(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE misfire_dropin misfire::cuda_headers Threads::Threads ${CMAKE_DL_LIBS})
  target_compile_options(${name} PRIVATE -g)
  set_target_properties(${name} PROPERTIES SKIP_BUILD_RPATH ON)
endfunction()

# misfire_add_cuda_source(TARGET SOURCE [OPTION...]): compiles a .cu file, with source lines and PTX. CMake's own CUDA
# language is of no use here, since it links NVIDIA's cudart.
function(misfire_add_cuda_source target source)
  cmake_path(ABSOLUTE_PATH source)
  cmake_path(GET source STEM name)
  set(object "${CMAKE_CURRENT_BINARY_DIR}/${name}.o")
  add_custom_command(OUTPUT "${object}" DEPENDS "${source}" DEPFILE "${object}.d" COMMENT "Compiling ${name}.cu" VERBATIM
    COMMAND "${MISFIRE_NVCC}" -c -g -std=c++17 -arch=compute_80 -Xcompiler=-fPIE ${ARGN} -MD -MF "${object}.d" -o "${object}"
            "${source}")
  target_sources(${target} PRIVATE "${object}")
endfunction()

# misfire_add_cuda_client(NAME SOURCE [OPTION...]): a program like a user's on the Runtime API, which needs a
# libcudart.so.13 and does not say where.
function(misfire_add_cuda_client name source)
  misfire_add_program(${name})
  misfire_add_cuda_source(${name} "${source}" ${ARGN})
  target_link_libraries(${name} PRIVATE misfire_cudart13 Threads::Threads)
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX SKIP_BUILD_RPATH ON)
endfunction()

# misfire_add_mock_driver(NAME SOURCE...): a libcuda.so.1 in a folder of its own, to pass for a real one.
function(misfire_add_mock_driver name)
  add_library(${name} SHARED ${ARGN})
  misfire_configure_target(${name})
  target_link_libraries(${name} PRIVATE misfire::cuda_headers)
  target_link_options(${name} PRIVATE LINKER:-Bsymbolic)
  set_target_properties(${name} PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                                           LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${name}")
endfunction()
