foreach(codec zstd lz4)
  find_path(MISFIRE_${codec}_INCLUDE_DIR ${codec}.h REQUIRED)
  find_library(MISFIRE_${codec}_LIBRARY ${codec} REQUIRED)
endforeach()

misfire_add_library(ptx
  src/block.cpp
  src/body.cpp
  src/byte_set.cpp
  src/code_builder.cpp
  src/cubin.cpp
  src/declaration.cpp
  src/execute.cpp
  src/frames.cpp
  src/global_memory.cpp
  src/grid.cpp
  src/hoisting.cpp
  src/image.cpp
  src/instance.cpp
  src/lexer.cpp
  src/literal.cpp
  src/operand.cpp
  src/outline.cpp
  src/program.cpp
  src/routine_builder.cpp
  src/rows.cpp
  src/soft_float.cpp
  src/statement.cpp
  src/statement_operands.cpp
  src/tokens.cpp
  src/vocabulary.cpp
  src/warp.cpp
  src/warp_calls.cpp
  src/warp_meetings.cpp
  src/warp_memory.cpp
  src/instructions/access.cpp
  src/instructions/approximations.cpp
  src/instructions/atomics.cpp
  src/instructions/barriers.cpp
  src/instructions/bit_fields.cpp
  src/instructions/builtins.cpp
  src/instructions/carry.cpp
  src/instructions/collectives.cpp
  src/instructions/comparisons.cpp
  src/instructions/control.cpp
  src/instructions/conversions.cpp
  src/instructions/families.cpp
  src/instructions/hints.cpp
  src/instructions/integer.cpp
  src/instructions/lanewise.cpp
  src/instructions/logic.cpp
  src/instructions/memory.cpp
  src/instructions/move.cpp
  src/instructions/packed_conversions.cpp
  src/instructions/real_arithmetic.cpp
  src/instructions/real_choices.cpp
  src/instructions/reals.cpp
  src/instructions/sampler.cpp
  src/instructions/special.cpp
  src/instructions/texture.cpp
  src/instructions/video.cpp)
# Each host operation has to round on its own, and registers are bytes that are read as many types. The others
# let the loops over lanes vectorise.
target_compile_options(misfire_ptx PRIVATE -ffp-contract=off -fno-strict-aliasing -fno-math-errno -fno-trapping-math
                                           -ftree-vectorize)
target_include_directories(misfire_ptx SYSTEM PRIVATE ${MISFIRE_zstd_INCLUDE_DIR} ${MISFIRE_lz4_INCLUDE_DIR})
target_link_libraries(misfire_ptx PUBLIC tl::expected PRIVATE ${MISFIRE_zstd_LIBRARY} ${MISFIRE_lz4_LIBRARY})
