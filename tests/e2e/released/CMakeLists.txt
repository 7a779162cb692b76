# What each release promised: a program written against it, and the files that it saved. Nothing in a release's
# folder may change. ci/package builds the programs against the installed package, through installed/.
misfire_add_client(released_app app.cpp)
target_include_directories(released_app PRIVATE "${PROJECT_SOURCE_DIR}/tests")
misfire_add_test(released SOURCES saved_files_test.cpp LIBRARIES misfire::command_fixture)
target_compile_definitions(released_test PRIVATE MISFIRE_RELEASES="${CMAKE_CURRENT_SOURCE_DIR}")
add_dependencies(released_test released_app)

# For the linter, and for a quick look at whether a header still suits it.
add_library(released_program OBJECT EXCLUDE_FROM_ALL 0.1/compat_test.cpp)
target_compile_definitions(released_program PRIVATE DROP_IN="libcuda.so.1")
target_link_libraries(released_program PRIVATE misfire::runtime misfire::driver_shim misfire::testing rapidcheck)
