target_sources(misfire_cli PRIVATE
  elf_file.cpp
  grid.cpp
  html_grid.cpp
  html_page.cpp
  html_style.cpp
  html_timeline.cpp
  json_form.cpp
  junit.cpp
  merge.cpp
  output.cpp
  places.cpp
  plain_text.cpp
  suppressions.cpp
  terminal.cpp
  wording.cpp)
target_link_libraries(misfire_cli PRIVATE ${MISFIRE_DW_LIBRARY} ${MISFIRE_ELF_LIBRARY})
