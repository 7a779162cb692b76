misfire_add_library(runtime
  src/allocation.cpp
  src/context.cpp
  src/context_binding.cpp
  src/context_core.cpp
  src/context_open.cpp
  src/device_query.cpp
  src/error.cpp
  src/event.cpp
  src/gate.cpp
  src/ledger.cpp
  src/module.cpp
  src/pools/address_pool.cpp
  src/pools/idle_blocks.cpp
  src/pools/pool.cpp
  src/pools/pool_lending.cpp
  src/pools/pool_reclaiming.cpp
  src/pools/pool_state.cpp
  src/pools/reuse_guard.cpp
  src/progress.cpp
  src/queued_execution.cpp
  src/stage.cpp
  src/status.cpp
  src/stream.cpp
  src/stream_copies.cpp
  src/stream_registry.cpp
  src/stream_work.cpp)
target_link_libraries(misfire_runtime PUBLIC misfire::table PRIVATE ${CMAKE_DL_LIBS})
# Without this, GCC inlines no exported function in position-independent code. With it, calls inside the library
# bypass the functions that ci/mutants links in, so the build that it uses goes without.
if(NOT MISFIRE_COVERAGE)
  target_compile_options(misfire_runtime PRIVATE -fno-semantic-interposition)
endif()
# In a unity build, as one file: a launch and a pool hit can then each be inlined from end to end.
set_target_properties(misfire_runtime PROPERTIES UNITY_BUILD_BATCH_SIZE 0)

# Public, because the linker may keep a user's copy of an inline function. The filter spares the user's own code.
if(MISFIRE_COVERAGE)
  target_compile_options(misfire_runtime PUBLIC --coverage -fprofile-update=atomic
                                                "-fprofile-filter-files=^${CMAKE_CURRENT_SOURCE_DIR}/")
  target_link_options(misfire_runtime PUBLIC --coverage)
endif()
