#include "fixture.h"

namespace misfire::test {
namespace {

Result<std::unique_ptr<int>> boxed(int value) {
  if (value < 0) return fail(callers_error());
  return std::make_unique<int>(value);
}

TEST(Try, GivesTheValueOrReturnsTheErrorAtOnce) {
  int steps = 0;
  const auto add = [&](int a, int b) -> Result<int> {
    MISFIRE_TRY(status_of(boxed(++steps)));
    const int sum = *MISFIRE_TRY(boxed(*MISFIRE_TRY(boxed(a)) + b));
    ++steps;
    return sum;
  };
  EXPECT_EQ(must(add(1, 2)), 3);
  EXPECT_EQ(steps, 2);
  EXPECT_THAT(add(-1, 2), FailsWith(callers_error()));
  EXPECT_THAT(add(1, -2), FailsWith(callers_error()));
  EXPECT_EQ(steps, 4);
}

TEST(Try, LeavesANamedResultAsItWasAndTakesCommas) {
  Result<std::string> named = "kept";
  const auto use = [&]() -> Result<std::string> {
    return MISFIRE_TRY(Result<std::pair<int, std::string>>{{1, "!"}}).second + MISFIRE_TRY(named);
  };
  EXPECT_EQ(must(use()), "!kept");
  EXPECT_EQ(*named, "kept");
}

TEST(Throwing, TheExceptionCarriesTheErrorAndItsMessage) {
  const auto is_the_error = testing::Throws<ErrorException>(testing::AllOf(
      testing::Property(&ErrorException::what, testing::StrEq(callers_error().message())),
      testing::ResultOf([](const ErrorException& thrown) { return thrown.error(); }, callers_error())));
  EXPECT_THAT([] { return boxed(-1).value(); }, is_the_error);
  EXPECT_THAT([] { value_or_throw(status_of(boxed(-1))); }, is_the_error);
  EXPECT_EQ(*value_or_throw(boxed(4)), 4);
}

}  // namespace
}  // namespace misfire::test
