misfire_add_library(kernels src/wavelet53.cpp src/wavelet53_reference.cpp)
misfire_embed_kernels(misfire_kernels device/wavelet53.cu)
target_link_libraries(misfire_kernels PUBLIC misfire::runtime)
