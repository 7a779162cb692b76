misfire_add_library(sites src/call_stack.cpp src/crash_stack.cpp src/frame.cpp src/python_frames.cpp src/unwinding.cpp)
target_link_libraries(misfire_sites PUBLIC misfire::table PRIVATE ${CMAKE_DL_LIBS})
# Each test reads its program's whole symbol table, which unoptimised takes longer than most tests do.
target_compile_options(misfire_sites PRIVATE $<$<CONFIG:Debug>:-O1>)

if(MISFIRE_HAS_ELFUTILS)
  target_sources(misfire_sites PRIVATE src/elf_file.cpp src/source_finder.cpp)
  # Users of an installation link the libraries by the names that they run with, and so need no headers for them.
  target_link_libraries(misfire_sites PRIVATE "$<BUILD_INTERFACE:${MISFIRE_DW_LIBRARY};${MISFIRE_ELF_LIBRARY}>"
                                              "$<INSTALL_INTERFACE:-l:libdw.so.1;-l:libelf.so.1>")
else()
  target_sources(misfire_sites PRIVATE src/no_source_finder.cpp)
endif()
