#include <gmock/gmock.h>
#include <misfire/detail/journal_reader.h>
#include <misfire/detail/journal_writer.h>

#include <csignal>
#include <fstream>

#include "base/temporary_folder.h"

namespace misfire::detail {
namespace {

using testing::ElementsAre;

class Journal : public testing::Test {
 protected:
  [[nodiscard]] Journals read() const { return read_journals(folder.path(), {.per_site = 4}); }

  const cli::TemporaryFolder folder{std::filesystem::temp_directory_path()};
  const std::ofstream whole{folder.path() / kWholeRecordFile};
  JournalWriter writer{folder.path(), Orders::Calls::all, {"1", "app-000000"}};
};

TEST_F(Journal, GivesBackWhatWasWritten) {
  const CallStack& stack = stack_of({.address = &writer});
  writer.add_call({.entry = Entry::cuInit}, stack);
  writer.add_call({.entry = Entry::cuInit}, stack);
  writer.add_finding({FindingKind::leak,
                      "lost",
                      {{"created", "cuMemAlloc", "app+0x10", "", {"app+0x20"}, "libffi.so+0x30"}}});
  writer.add_firing(3);
  EXPECT_TRUE(writer.add_remark(Remark::message, "said"));
  EXPECT_FALSE(writer.add_remark(Remark::message, "said"));
  writer.note_exit(3);

  const Journals journals = read();
  ASSERT_EQ(journals.log.calls().size(), 1U);
  EXPECT_EQ(journals.log.calls()[0].count, 2U);
  ASSERT_EQ(journals.log.findings().size(), 1U);
  EXPECT_EQ(journals.log.findings()[0].steps[0].site, "app+0x10");
  EXPECT_THAT(journals.log.findings()[0].steps[0].callers, ElementsAre("app+0x20"));
  EXPECT_EQ(journals.log.findings()[0].steps[0].via, "libffi.so+0x30");
  EXPECT_EQ(journals.log.processes().at(0).name, "app-000000");
  EXPECT_EQ(journals.log.processes().at(0).status, 3);
  EXPECT_THAT(journals.fired_rules, ElementsAre(3));
  EXPECT_THAT(journals.remarks(Remark::message), ElementsAre("said"));
  EXPECT_FALSE(journals.has_sudden_end || journals.is_cut_short);
}

TEST_F(Journal, ShowsAProcessThatNeverExited) { EXPECT_TRUE(read().has_sudden_end); }

TEST_F(Journal, KeepsTheFirstCrashUnlessTheProcessLivesOn) {
  EXPECT_TRUE(writer.note_crash(SIGSEGV));
  EXPECT_FALSE(writer.note_crash(SIGABRT));
  writer.note_exit(1);
  EXPECT_EQ(read().crashes.at(0).signal, SIGSEGV);
  writer.add_call({.entry = Entry::cuInit}, stack_of({.address = &writer}));
  EXPECT_TRUE(read().crashes.empty());
}

TEST_F(Journal, ShowsALossThatItHadNoRoomToRecord) {
  writer.note_loss();
  EXPECT_TRUE(read().is_cut_short);
}

TEST_F(Journal, NumbersProcessesAndTellsTwinsApart) {
  const ProcessNames first = enrol_process(folder.path());
  const ProcessNames second = enrol_process(folder.path());
  EXPECT_EQ(first.number + second.number, "12");
  EXPECT_THAT(first.name, testing::MatchesRegex("journal_test-[0-9a-f]{6}"));
  EXPECT_EQ(second.name, first.name + "-2");
}

TEST_F(Journal, IsReadAsFarAsItMakesSense) {
  EXPECT_TRUE(writer.add_remark(Remark::message, "whole"));
  EXPECT_TRUE(writer.add_remark(Remark::message, std::string(1000, 'x')));
  for (const auto& file : std::filesystem::directory_iterator{folder.path()}) {
    std::filesystem::resize_file(file, sizeof(JournalHeader) + 100);
  }

  const Journals journals = read();
  EXPECT_THAT(journals.remarks(Remark::message), ElementsAre("whole"));
  EXPECT_TRUE(journals.is_cut_short);
}

}  // namespace
}  // namespace misfire::detail
