misfire_add_test(model SOURCES model_test.cpp LIBRARIES misfire::model rapidcheck)
