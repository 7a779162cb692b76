misfire_add_test(sites SOURCES call_stack_test.cpp LIBRARIES misfire::sites)
target_compile_options(sites_test PRIVATE -O2 -g1 -fomit-frame-pointer -fno-optimize-sibling-calls)
