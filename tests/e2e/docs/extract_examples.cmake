# Joins the C++ blocks of PAGES into OUTPUT. A block that has tests is taken as it is. One that ends by returning
# runs as a step of a CodecJob. Any other becomes the body of a test, with its includes in front.
cmake_minimum_required(VERSION 3.25)

set(program "#include \"e2e/docs/example_setting.h\"\n")
foreach(page IN LISTS PAGES)
  cmake_path(GET page STEM name)
  string(MAKE_C_IDENTIFIER "${name}" name)
  file(READ "${page}" rest)
  set(number 0)
  while(rest MATCHES "\n```cpp\n(.*)")
    set(rest "${CMAKE_MATCH_1}")
    string(FIND "${rest}" "\n```" end)
    string(SUBSTRING "${rest}" 0 ${end} block)
    math(EXPR number "${number} + 1")
    if(block MATCHES "\nreturn [^\n]*$")
      set(block "namespace misfire {
struct ${name}_${number} : CodecJob {
  Result<ExecutionCounters> step() const {\n${block}\n}
};
TEST(${name}, Example${number}) { CodecJob::expect_success<${name}_${number}>(); }
}")
    elseif(NOT block MATCHES "(^|\n)(TEST|RC_GTEST_PROP)\\(")
      string(REGEX MATCHALL "#include [^\n]*\n" includes "${block}")
      string(REGEX REPLACE "#include [^\n]*\n" "" block "${block}")
      string(CONCAT block ${includes} "TEST(${name}, Example${number}) {\n${block}\n}")
    endif()
    string(APPEND program "\n// Example ${number} of ${name}.md\n${block}\n")
  endwhile()
endforeach()
# A change to prose alone then compiles nothing.
file(WRITE "${OUTPUT}.new" "${program}")
file(COPY_FILE "${OUTPUT}.new" "${OUTPUT}" ONLY_IF_DIFFERENT)
