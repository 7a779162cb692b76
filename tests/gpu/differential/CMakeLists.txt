misfire_add_test(differential
  SOURCES arithmetic_test.cpp case.cpp forms.cpp operand_values.cpp recording.cpp recording_test.cpp suite.cpp
          atomic_test.cpp cooperation_test.cpp kernel_test.cpp matrix_test.cpp
          shaped_array.cpp surface_test.cpp texture_shape_test.cpp texture_test.cpp
  LIBRARIES misfire::fake fmt::fmt)
foreach(kind control cub library memory warp)
  misfire_embed_kernels(differential_test kernels/${kind}_kernels.cu)
endforeach()
misfire_embed_kernels(differential_test kernels/hopper_kernels.cu OPTIONS -gencode=arch=compute_90,code=compute_90)
target_compile_definitions(differential_test PRIVATE MISFIRE_RECORDINGS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/recordings")
