#include <gmock/gmock.h>
#include <misfire/detail/journal_reader.h>
#include <misfire/detail/journal_writer.h>

#include "base/temporary_folder.h"

namespace misfire::detail {
namespace {

using testing::ElementsAre;

class Journal : public testing::Test {
 protected:
  [[nodiscard]] Journals read() const { return read_journals(folder.path(), 4); }

  const cli::TemporaryFolder folder{std::filesystem::temp_directory_path()};
  JournalWriter writer{folder.path(), Orders::Calls::all};
};

TEST_F(Journal, GivesBackWhatWasWritten) {
  writer.add_call({.entry = Entry::cuInit}, {.address = &writer});
  writer.add_call({.entry = Entry::cuInit}, {.address = &writer});
  writer.add_finding({FindingKind::leak, "lost", {{"created", "cuMemAlloc", "app+0x10"}}});
  writer.add_firing(3);
  EXPECT_TRUE(writer.add_message("said"));
  EXPECT_FALSE(writer.add_message("said"));
  writer.note_exit();

  const Journals journals = read();
  ASSERT_EQ(journals.log.sites().size(), 1U);
  EXPECT_EQ(journals.log.sites()[0].calls, 2U);
  ASSERT_EQ(journals.log.findings().size(), 1U);
  EXPECT_EQ(journals.log.findings()[0].steps[0].site, "app+0x10");
  EXPECT_THAT(journals.fired_rules, ElementsAre(3));
  EXPECT_THAT(journals.messages, ElementsAre("said"));
  EXPECT_FALSE(journals.has_sudden_end || journals.is_cut_short);
}

TEST_F(Journal, ShowsAProcessThatNeverExited) { EXPECT_TRUE(read().has_sudden_end); }

TEST_F(Journal, IsReadAsFarAsItMakesSense) {
  EXPECT_TRUE(writer.add_message("whole"));
  EXPECT_TRUE(writer.add_message(std::string(1000, 'x')));
  std::filesystem::resize_file(*std::filesystem::directory_iterator{folder.path()},
                               sizeof(JournalHeader) + 100);

  const Journals journals = read();
  EXPECT_THAT(journals.messages, ElementsAre("whole"));
  EXPECT_TRUE(journals.is_cut_short);
}

}  // namespace
}  // namespace misfire::detail
