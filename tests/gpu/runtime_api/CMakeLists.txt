# As one unit, since nvcc spends most of its time on its own headers.
set(all "${CMAKE_CURRENT_BINARY_DIR}/generated/questions.cu")
set(parts asking array_questions cluster_questions copy_questions graph_node_questions graph_questions launch_questions
  lifetime_questions memory_questions sharing_questions surface_questions)
list(TRANSFORM parts REPLACE "(.+)" "#include \"${CMAKE_CURRENT_SOURCE_DIR}/\\1.cu\"")
list(JOIN parts "\n" parts)
file(CONFIGURE OUTPUT "${all}" CONTENT "${parts}\n")

misfire_add_cuda_client(runtime_questions "${all}" -Wno-deprecated-declarations)
misfire_add_cuda_source(runtime_questions per_thread_questions.cu -default-stream per-thread)
target_link_libraries(runtime_questions PRIVATE misfire_dropin)
