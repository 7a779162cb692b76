misfire_add_test(fake
  SOURCES kernel_test.cpp lazy_work_test.cpp loading_test.cpp refusal_test.cpp stand_in_test.cpp
  LIBRARIES misfire::fake misfire_test_images)
