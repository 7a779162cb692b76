misfire_add_test(conformance
  SOURCES context_test.cpp copy_test.cpp device_test.cpp fault_test.cpp harness.cpp
          memory_test.cpp module_test.cpp stream_test.cpp wait_test.cpp
          function_test.cpp image_test.cpp library_test.cpp limit_test.cpp link_test.cpp
          kernel_report_test.cpp pitched_test.cpp texture_test.cpp
          host_memory_test.cpp managed_test.cpp peer_test.cpp pointer_test.cpp pool_test.cpp virtual_memory_test.cpp
          capture_rules_test.cpp capture_test.cpp context_state_test.cpp exit_test.cpp graph_exec_test.cpp
          graph_test.cpp identity_test.cpp stream_state_test.cpp tally.cpp
  LIBRARIES misfire::fake misfire_test_images)
misfire_embed_kernels(conformance_test reporting_kernels.cu)
