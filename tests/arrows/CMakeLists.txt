# add_include_test(NAME SOURCE INCLUDE COMPLAINT): the build's check of includes, on a small tree of its own.
function(add_include_test name source include complaint)
  set(root "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  file(WRITE "${root}/driver_shim/table/include/misfire/driver.h" "")
  file(WRITE "${root}/driver_shim/ptx/include/misfire/ptx/image.h" "")
  file(WRITE "${root}/driver_shim/fake/include/misfire/fake_driver.h" "")
  file(WRITE "${root}/runtime/src/gate.h" "")
  file(WRITE "${root}/${source}" "#include <vector>\n#include ${include}\n")
  add_test(NAME arrows.${name}
           COMMAND "${CMAKE_COMMAND}" "-DROOT=${root}" -P "${PROJECT_SOURCE_DIR}/cmake/check_includes.cmake")
  if(complaint)
    set_tests_properties(arrows.${name} PROPERTIES PASS_REGULAR_EXPRESSION "CMake Error.*${complaint}")
  endif()
endfunction()

add_include_test(AnIncludeAlongAnArrowPasses runtime/src/a.cpp <misfire/driver.h> "")
add_include_test(APathInsideTheFolderPasses runtime/src/deep/a.cpp [["../gate.h"]] "")
add_include_test(AnIncludeAgainstTheArrowsFails runtime/src/a.cpp <misfire/fake_driver.h>
                 "runtime/src/a.cpp: runtime may not include misfire/fake_driver.h")
add_include_test(QuotesMakeNoDifference driver_shim/ptx/src/a.h [["misfire/driver.h"]] "which belongs to table")
add_include_test(APathOutOfTheFolderFails kernels/device/a.cu [["../../runtime/src/gate.h"]] "a path out of kernels")
add_include_test(APathFromAnIncludeDirectoryFails kernels/src/a.cpp <../src/gate.h> "a path out of kernels")
add_include_test(AFolderWithoutArrowsFails driver_shim/extra/a.cpp <string> "driver_shim/extra has no arrows")
