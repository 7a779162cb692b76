misfire_add_test(model
  SOURCES long_run_test.cpp model_test.cpp
  LIBRARIES misfire::fake misfire::model misfire::runtime rapidcheck)
