misfire_add_test(kernels SOURCES wavelet53_test.cpp LIBRARIES misfire::kernels misfire::fake)
