file(GLOB sources CONFIGURE_DEPENDS *.cpp */*.cpp)
misfire_add_test(conformance
  SOURCES ${sources}
  LIBRARIES misfire::fake misfire_test_images)
misfire_embed_kernels(conformance_test reporting_kernels.cu)
