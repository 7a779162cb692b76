# Defines misfire::detail::codecs, the libraries that unpack fatbins, if this machine has both. The installed
# package runs this too, so that it holds no path of the machine that built it.
find_path(MISFIRE_zstd_INCLUDE_DIR zstd.h)
find_path(MISFIRE_lz4_INCLUDE_DIR lz4.h)
find_library(MISFIRE_zstd_LIBRARY zstd)
find_library(MISFIRE_lz4_LIBRARY lz4)

if(MISFIRE_zstd_INCLUDE_DIR AND MISFIRE_lz4_INCLUDE_DIR AND MISFIRE_zstd_LIBRARY AND MISFIRE_lz4_LIBRARY
   AND NOT TARGET misfire::detail::codecs)
  add_library(misfire::detail::codecs INTERFACE IMPORTED)
  target_include_directories(misfire::detail::codecs INTERFACE "${MISFIRE_zstd_INCLUDE_DIR}" "${MISFIRE_lz4_INCLUDE_DIR}")
  target_link_libraries(misfire::detail::codecs INTERFACE "${MISFIRE_zstd_LIBRARY}" "${MISFIRE_lz4_LIBRARY}")
endif()
