misfire_add_test(conformance
  SOURCES context_test.cpp copy_test.cpp device_test.cpp fault_test.cpp harness.cpp
          memory_test.cpp module_test.cpp stream_test.cpp wait_test.cpp
          function_test.cpp image_test.cpp library_test.cpp limit_test.cpp link_test.cpp
          kernel_report_test.cpp pitched_test.cpp texture_test.cpp
  LIBRARIES misfire::fake misfire_test_images)
misfire_embed_kernels(conformance_test reporting_kernels.cu)
