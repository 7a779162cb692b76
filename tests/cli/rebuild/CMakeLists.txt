# These join the tests of converting, which spares the build a program.
target_sources(convert_test PRIVATE rebuild_test.cpp)
