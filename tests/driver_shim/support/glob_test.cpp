#include <gtest/gtest.h>
#include <misfire/detail/glob.h>

namespace misfire::text {
namespace {

TEST(Glob, MatchesTheWholeText) {
  EXPECT_TRUE(Glob{"cuMem*"}.matches("cuMemAlloc"));
  EXPECT_TRUE(Glob{"a?c"}.matches("abc"));
  EXPECT_FALSE(Glob{"a?c"}.matches("ac"));
  EXPECT_FALSE(Glob{"Mem"}.matches("cuMemAlloc"));
}

TEST(Glob, AStarTakesSlashesAndLeadingDots) { EXPECT_TRUE(Glob{"*.cpp"}.matches(".hidden/src/a.cpp")); }

TEST(Glob, BracketsAndBackslashesStandForThemselves) {
  EXPECT_TRUE(Glob{"operator[]*"}.matches("operator[](int)"));
  EXPECT_FALSE(Glob{"[ab]"}.matches("a"));
  EXPECT_TRUE(Glob{R"(src\*)"}.matches(R"(src\a.cpp)"));
}

TEST(Glob, ANullCharacterDoesNotEndIt) { EXPECT_FALSE((Glob{std::string_view{"a\0?", 3}}.matches("a"))); }

TEST(Glob, IgnoresCaseOnlyOnRequest) {
  EXPECT_FALSE(Glob{"MAIN"}.matches("main"));
  EXPECT_TRUE((Glob{"MAIN", Glob::Case::ignored}.matches("main")));
}

TEST(Glob, ManyStarsDoNotBacktrackForEver) {
  std::string stars;
  for (int count = 0; count < 200; ++count) stars += "*a";
  EXPECT_FALSE(Glob{stars + "*b"}.matches(std::string(2000, 'a')));
}

}  // namespace
}  // namespace misfire::text
