misfire_add_test(journal SOURCES journal_test.cpp LIBRARIES misfire_cli)
