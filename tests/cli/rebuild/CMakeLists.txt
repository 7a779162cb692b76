# These join the tests of launching, which spares the build a program.
target_sources(launch_test PRIVATE rebuild_test.cpp)
