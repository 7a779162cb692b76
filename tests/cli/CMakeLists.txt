add_subdirectory(report)
add_subdirectory(convert)
add_subdirectory(launch)
add_subdirectory(rebuild)
