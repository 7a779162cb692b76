add_subdirectory(report)
add_subdirectory(convert)
add_subdirectory(rebuild)
