if(TARGET misfire::kernels)
  misfire_add_benchmark(kernels SOURCES kernels_bench.cpp LIBRARIES misfire::kernels)
endif()
