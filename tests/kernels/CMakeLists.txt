misfire_add_test(kernels TOGETHER
  SOURCES batch_test.cpp byte_copy_test.cpp colour_store_test.cpp core_transform_test.cpp refusal_test.cpp
          sweep_test.cpp wavelet_test.cpp
  LIBRARIES misfire::kernels misfire::runtime_fixture)

# A program of its own, so that the first one runs on machines without these libraries. OpenJPEG's colour
# transforms can be linked only from its static library.
find_path(MISFIRE_OPENJPEG_INCLUDE_DIR openjpeg.h PATH_SUFFIXES openjpeg-2.5)
find_library(MISFIRE_OPENJPEG_LIBRARY libopenjp2.a)
find_library(MISFIRE_JXR_LIBRARY jpegxr)
if(MISFIRE_OPENJPEG_INCLUDE_DIR AND MISFIRE_OPENJPEG_LIBRARY AND MISFIRE_JXR_LIBRARY)
  misfire_add_test(codecs
    SOURCES codecs/codestream.cpp codecs/jxrlib_test.cpp codecs/openjpeg_test.cpp
    LIBRARIES misfire::kernels misfire::runtime_fixture "${MISFIRE_OPENJPEG_LIBRARY}" "${MISFIRE_JXR_LIBRARY}")
  target_include_directories(codecs_test SYSTEM PRIVATE "${MISFIRE_OPENJPEG_INCLUDE_DIR}")
else()
  message(WARNING "codecs_test is left out: it needs OpenJPEG 2.5 and jxrlib. Run ci/setup.")
endif()
