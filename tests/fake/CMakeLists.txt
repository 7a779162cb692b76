misfire_add_test(fake SOURCES lazy_work_test.cpp refusal_test.cpp stand_in_test.cpp LIBRARIES misfire::fake)
