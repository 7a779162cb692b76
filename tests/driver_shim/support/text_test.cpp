#include <gtest/gtest.h>
#include <misfire/detail/demangle.h>
#include <misfire/detail/quoting.h>
#include <misfire/detail/text.h>
#include <misfire/detail/utf8.h>

namespace misfire::text {
namespace {

TEST(Text, WritesHexadecimalWithAndWithoutPadding) {
  EXPECT_EQ(hex(0), "0x0");
  EXPECT_EQ(hex(~std::uint64_t{0}), "0xffffffffffffffff");
  EXPECT_EQ(hex_digits(0xa, 4), "000a");
  EXPECT_EQ(hex_digits(0xabc, 2), "abc");
}

TEST(KernelNames, AreReadableAndLoseTheirLeastTellingPartsWhenLong) {
  EXPECT_EQ(short_kernel_name("plain.name"), "plain.name");
  EXPECT_EQ(short_kernel_name("_ZN5codec4liftIiEEvPT_"), "codec::lift<int>");
  EXPECT_EQ(short_kernel_name("_ZN4main4axpyB2v1B2cwEi"), "main::axpy");
  const std::string scope = "60" + std::string(60, 'x');
  EXPECT_EQ(short_kernel_name("_ZN" + scope + "3cub4sortI" + scope + "EEvv"), "cub::sort<...>");
}

TEST(Utf8, DecodesCharactersOfEveryLength) {
  EXPECT_EQ(first_character("a")->code, U'a');
  EXPECT_EQ(first_character("ß.")->code, U'ß');
  EXPECT_EQ(first_character("€.")->length, 3U);
  EXPECT_EQ(first_character("\xf4\x8f\xbf\xbf")->code, char32_t{0x10ffff});
}

TEST(Utf8, RefusesWhatIsCutShortOverlongOrOutOfRange) {
  for (const char* bytes :
       {"", "\x80", "\xe2\x82", "\xe2\x82.", "\xc0\x80", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xff"})
    EXPECT_FALSE(first_character(bytes)) << printable(bytes);
}

TEST(Utf8, KnowsTheByteOrderMarks) {
  EXPECT_EQ(without_byte_order_mark("\xef\xbb\xbfrule"), "rule");
  EXPECT_EQ(without_byte_order_mark("rule"), "rule");
  EXPECT_TRUE(is_utf16("\xff\xfer"));
  EXPECT_TRUE(is_utf16("\xfe\xff"));
  EXPECT_FALSE(is_utf16("\xef\xbb\xbf"));
}

TEST(Quoting, ACitationIsShortAndPrintable) {
  EXPECT_EQ(cite("a\n\xff"), R"('a\x0a\xff')");
  EXPECT_EQ(cite(std::string(63, 'a') + "ß"), '\'' + std::string(63, 'a') + "...'");
}

TEST(Demangle, LeavesTheNamesOfCAlone) {
  EXPECT_EQ(demangle("_ZN5codec4liftEPi"), "codec::lift(int*)");
  EXPECT_EQ(demangle("f"), std::nullopt);
  EXPECT_EQ(demangle("_Z"), std::nullopt);
}

}  // namespace
}  // namespace misfire::text
