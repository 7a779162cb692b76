misfire_add_test(conformance
  SOURCES argument_order_test.cpp capture_rules_test.cpp capture_test.cpp context_state_test.cpp context_test.cpp
          copy_test.cpp device_test.cpp exit_test.cpp fault_test.cpp green_test.cpp harness.cpp host_memory_test.cpp
          identity_test.cpp kernel_report_test.cpp limit_test.cpp managed_test.cpp memory_test.cpp peer_test.cpp
          pointer_test.cpp pool_test.cpp sharing_test.cpp stack_and_shared_test.cpp stream_state_test.cpp
          stream_test.cpp tally.cpp value_test.cpp virtual_memory_test.cpp wait_test.cpp
          code/cluster_test.cpp code/function_test.cpp code/image_test.cpp code/launch_attribute_test.cpp
          code/library_test.cpp code/link_test.cpp code/module_test.cpp code/old_launch_test.cpp
          code/ptx_validity_test.cpp
          graphs/conditional_node_test.cpp graphs/graph_exec_test.cpp graphs/graph_test.cpp
          graphs/memory_node_test.cpp graphs/node_parameter_test.cpp graphs/update_test.cpp
          textures/array_test.cpp textures/pitched_test.cpp textures/tensor_map_test.cpp textures/texture_test.cpp
  LIBRARIES misfire::fake misfire_test_images)
misfire_embed_kernels(conformance_test reporting_kernels.cu)
