misfire_add_library(ptx
  src/program.cpp
  src/decoding/body.cpp src/decoding/code_builder.cpp src/decoding/hoisting.cpp src/decoding/instance.cpp
  src/decoding/lifetimes.cpp
  src/decoding/routine_builder.cpp src/decoding/rows.cpp src/decoding/statement.cpp
  src/decoding/statement_operands.cpp
  src/instructions/access.cpp src/instructions/address_spaces.cpp src/instructions/async_copies.cpp
  src/instructions/approximations.cpp src/instructions/atomics.cpp
  src/instructions/barriers.cpp src/instructions/bit_fields.cpp src/instructions/builtins.cpp
  src/instructions/carry.cpp src/instructions/collectives.cpp src/instructions/comparisons.cpp
  src/instructions/control.cpp src/instructions/conversions.cpp src/instructions/families.cpp
  src/instructions/hints.cpp src/instructions/indexing.cpp src/instructions/integer.cpp src/instructions/lanewise.cpp
  src/instructions/logic.cpp src/instructions/memory.cpp src/instructions/memory_barriers.cpp
  src/instructions/move.cpp
  src/instructions/packed_conversions.cpp src/instructions/real_arithmetic.cpp src/instructions/real_choices.cpp
  src/instructions/reals.cpp src/instructions/special.cpp src/instructions/stack.cpp src/instructions/video.cpp
  src/instructions/matrices/exact_products.cpp src/instructions/matrices/float_products.cpp
  src/instructions/matrices/fragments.cpp src/instructions/matrices/moves.cpp src/instructions/matrices/products.cpp
  src/instructions/textures/sampler.cpp src/instructions/textures/surface.cpp src/instructions/textures/texels.cpp
  src/instructions/textures/texture.cpp src/instructions/textures/texture_operands.cpp
  src/instructions/textures/warp_sampler.cpp
  src/loading/cubin.cpp src/loading/declaration.cpp src/loading/host_object.cpp src/loading/image.cpp
  src/loading/lexer.cpp src/loading/literal.cpp src/loading/operand.cpp src/loading/outline.cpp src/loading/tokens.cpp
  src/loading/vocabulary.cpp
  src/loading/checks/body_check.cpp src/loading/checks/check.cpp src/loading/checks/features.cpp
  src/loading/checks/form_table.cpp src/loading/checks/operand_check.cpp src/loading/checks/scopes.cpp
  src/loading/checks/signature.cpp src/loading/checks/space_limits.cpp
  src/running/block.cpp src/running/byte_set.cpp src/running/cluster.cpp src/running/crew.cpp
  src/running/execute.cpp src/running/frames.cpp src/running/held_stores.cpp src/running/inspector.cpp
  src/running/rehearsal.cpp src/running/source_places.cpp src/running/thread_order.cpp
  src/running/global_memory.cpp src/running/grid.cpp src/running/soft_float.cpp src/running/warp.cpp
  src/running/warp_calls.cpp src/running/warp_meetings.cpp src/running/warp_memory.cpp)
target_include_directories(misfire_ptx PRIVATE src)
# Each host operation has to round on its own, and registers are bytes that are read as many types. The others
# let the loops over lanes vectorise. No vector is passed between libraries, so how it would be does not matter.
target_compile_options(misfire_ptx PRIVATE -ffp-contract=off -fno-strict-aliasing -fno-math-errno -fno-trapping-math
                                           -ftree-vectorize -Wno-psabi)
target_link_libraries(misfire_ptx PUBLIC tl::expected PRIVATE misfire::support misfire::detail::codecs)
