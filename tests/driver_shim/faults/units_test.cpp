#include <gmock/gmock.h>
#include <misfire/detail/units.h>

namespace misfire::test {
namespace {

using namespace std::chrono_literals;

TEST(Units, SizesAreBinaryUnlessTheyEndInPlainB) {
  EXPECT_EQ(detail::parse_size("2 kib").value(), 2048U);
  EXPECT_EQ(detail::parse_size("2K").value(), 2048U);
  EXPECT_EQ(detail::parse_size("2kB").value(), 2000U);
  EXPECT_EQ(detail::parse_size(".5G").value(), 1U << 29);
  EXPECT_EQ(detail::parse_size("0x100").value(), 256U);
  EXPECT_EQ(detail::parse_size("18446744073709551615").value(), UINT64_MAX);
}

TEST(Units, DurationsNeedAUnitUnlessZero) {
  EXPECT_EQ(detail::parse_duration("0").value(), 0ns);
  EXPECT_EQ(detail::parse_duration("1.5m").value(), 90s);
  EXPECT_EQ(detail::parse_duration("0.000000001 s").value(), 1ns);
  EXPECT_FALSE(detail::parse_duration("2"));
}

TEST(Units, OverflowAndNonsenseAreErrors) {
  EXPECT_THAT(detail::parse_size("16777216TiB").error(), ::testing::HasSubstr("too large"));
  EXPECT_THAT(detail::parse_duration("9223372036854775807ns").error(), ::testing::HasSubstr("too large"));
  for (const char* size : {"", ".", "K", "-1", "1.2.3", "1e3", "1,000", "4 parsecs"}) {
    EXPECT_THAT(detail::parse_size(size).error(), ::testing::HasSubstr("is not a size")) << size;
  }
}

}  // namespace
}  // namespace misfire::test
