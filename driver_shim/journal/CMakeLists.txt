misfire_add_library(journal src/enrolment.cpp src/journal_reader.cpp src/journal_writer.cpp src/snapshot_channel.cpp)
target_link_libraries(misfire_journal PUBLIC misfire::sweep)
