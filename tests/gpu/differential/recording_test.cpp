#include "recording.h"

#include <gmock/gmock.h>

namespace misfire::differential {
namespace {

TEST(Recording, NoticesAChangeToAnyWord) {
  const Words output = random_words(100, 1);
  const Case which{.output_bytes = output.size() * 4};
  const Words summary = summary_of(which, output);
  EXPECT_EQ(difference_from_summary(which, summary, output), "");
  for (std::size_t index = 0; index < output.size(); ++index) {
    Words changed = output;
    changed[index] ^= 1U << index % 32;
    EXPECT_NE(difference_from_summary(which, summary, changed), "") << index;
  }
}

TEST(Recording, NamesOnlyTheWordsThatAreNotClose) {
  const Case which{.output_bytes = 8,
                   .is_close = [](const Words& expected, const Words& actual,
                                  std::size_t at) { return actual[at] == expected[at] + 1; },
                   .origin = [](std::size_t index) { return "input " + std::to_string(index); }};
  EXPECT_EQ(difference_from_summary(which, {1, 1}, {2, 3}), "1 of 2 words differ\n  input 1 is 0x3, not 0x1");
}

}  // namespace
}  // namespace misfire::differential
