# Release 0.1's program, built as its user would against whichever later release is installed.
cmake_minimum_required(VERSION 3.25)
project(released CXX)

find_package(misfire 0.1 REQUIRED COMPONENTS runtime driver_shim testing command)
find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
find_file(DROP_IN libcuda.so.1 PATHS "${misfire_DIR}/../../misfire" NO_DEFAULT_PATH NO_CACHE REQUIRED)

add_executable(compat_test ../0.1/compat_test.cpp)
target_compile_definitions(compat_test PRIVATE "DROP_IN=\"${DROP_IN}\"")
target_link_libraries(compat_test PRIVATE misfire::runtime misfire::driver_shim misfire::testing GTest::gtest_main
                                          rapidcheck ${CMAKE_DL_LIBS})
