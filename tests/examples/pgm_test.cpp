#include "wavelet/pgm.h"

#include <gmock/gmock.h>

#include <sstream>

namespace wavelet {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;

std::vector<std::int32_t> samples_in(const std::string& file) {
  std::istringstream in{file};
  const auto image = read_pgm(in);
  EXPECT_TRUE(image) << image.error();
  return image ? image->samples : std::vector<std::int32_t>{};
}

std::string refusal_of(const std::string& file) {
  std::istringstream in{file};
  const auto image = read_pgm(in);
  return image ? "accepted" : image.error();
}

TEST(Pgm, ReadsBinaryDataThatLooksLikeAHeader) {
  EXPECT_THAT(samples_in("P5 2 2 255\n\n# \xff"), ElementsAre(10, 35, 32, 255));
}

TEST(Pgm, ReadsSixteenBitsMostSignificantFirst) {
  EXPECT_THAT(samples_in("P5\n2 1\n65535\n\x01\x02\x00\xff"s), ElementsAre(258, 255));
}

TEST(Pgm, ReadsPlainFilesAsEditorsSaveThem) {
  EXPECT_THAT(samples_in("\xEF\xBB\xBFP2\r\n# a comment\r\n3 1 # another\r\n9\r\n\t0  9\r\n4"),
              ElementsAre(0, 9, 4));
}

TEST(Pgm, TellsAWindowsLineEndFromData) {
  EXPECT_THAT(samples_in("P5\r\n2 1\r\n255\r\nab"), ElementsAre('a', 'b'));
  EXPECT_THAT(samples_in("P5\r2 1\r255\r\nb"), ElementsAre('\n', 'b'));
}

TEST(Pgm, NamesWhatIsWrong) {
  EXPECT_EQ(refusal_of(""), "it is not a PGM image, which starts with P5 or P2");
  EXPECT_EQ(refusal_of("P6 1 1 255 abc"), "it is not a PGM image, which starts with P5 or P2");
  EXPECT_EQ(refusal_of("P5 4 # cut off"), "the header has no height");
  EXPECT_EQ(refusal_of("P5 0 1 255 "), "the width must be from 1 to 524280");
  EXPECT_EQ(refusal_of("P5 99999999999999999999999 1 255 "), "the width must be from 1 to 524280");
  EXPECT_EQ(refusal_of("P5 1 1 65536 "), "the maximum value must be from 1 to 65535");
  EXPECT_EQ(refusal_of("P5 500000 500000 255 abc"), "it has only 3 of its 250000000000 samples");
  EXPECT_EQ(refusal_of("P2 2 1 7 3 8"), "sample 2 is 8, above the maximum of 7");
  EXPECT_EQ(read_pgm("/").error(), "/: Is a directory");
}

}  // namespace
}  // namespace wavelet
