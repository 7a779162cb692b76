file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
misfire_add_library(ptx ${sources})
target_include_directories(misfire_ptx PRIVATE src)
# Each host operation has to round on its own, and registers are bytes that are read as many types. The others
# let the loops over lanes vectorise.
target_compile_options(misfire_ptx PRIVATE -ffp-contract=off -fno-strict-aliasing -fno-math-errno -fno-trapping-math
                                           -ftree-vectorize)
target_link_libraries(misfire_ptx PUBLIC tl::expected PRIVATE misfire::support misfire::detail::codecs)
