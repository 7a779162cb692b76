misfire_add_library(kernels
  src/batch.cpp src/byte_copy.cpp src/colour_reference.cpp src/colour_store.cpp src/core_transform.cpp
  src/launching.cpp src/wavelet.cpp src/wavelet_reference.cpp)
foreach(name byte_copy colour_store core_transform wavelet53 wavelet97)
  misfire_embed_kernels(misfire_kernels device/${name}.cu NAMESPACE misfire::kernels::embedded)
endforeach()
target_link_libraries(misfire_kernels PUBLIC misfire::runtime)
