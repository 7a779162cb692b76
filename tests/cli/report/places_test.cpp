#include "report/places.h"

#include <misfire/detail/quoting.h>

#include "samples.h"

#include <sstream>

namespace misfire::cli {
namespace {

class Places : public WithFiles, public testing::WithParamInterface<const char*> {
 protected:
  Places() {
    std::istringstream{output_of(text::shell_word(built_))} >> plain_offset_ >> plain_line_ >>
        inlined_offset_ >> inlined_line_ >> caller_line_;
  }

  static void objcopy(const std::vector<std::string>& arguments) {
    output_of(text::shell_word(MISFIRE_OBJCOPY) + ' ' + text::shell_words(arguments));
  }

  static SourcePlace place_in(const std::string& object, const std::string& offset) {
    Report report;
    report.results.runs = {{.site = "c++ app+" + offset}, {.site = "other+0x10"}, {.site = "0x7f00"}, {}};
    const auto frame = detail::Frame::in_object("c++ app", object, std::stoull(offset, nullptr, 0));
    add_places(report, {{frame.name, frame}});
    return report.places["c++ app+" + offset];
  }

  const std::string built_ = std::string{MISFIRE_SITE_PROGRAMS "/sites_"} + GetParam();
  std::string plain_offset_, inlined_offset_;
  unsigned plain_line_ = 0, inlined_line_ = 0, caller_line_ = 0;
};

TEST_P(Places, NameTheLineOfTheCallAndNotTheNext) {
  const SourcePlace place = place_in(built_, plain_offset_);
  EXPECT_EQ(place.function, "codec::send<int>");
  EXPECT_THAT(place.file, testing::EndsWith("/site_program.cpp"));
  EXPECT_EQ(place.line, plain_line_);
  EXPECT_THAT(place.inlined_into, IsEmpty());
}

TEST_P(Places, FollowAnInlinedFunctionToItsCaller) {
  const SourcePlace place = place_in(built_, inlined_offset_);
  EXPECT_EQ(place.function, "codec::reserve");
  EXPECT_EQ(place.line, inlined_line_);
  EXPECT_THAT(place.inlined_into, ElementsAre(SourcePlace{"codec::send<int>", place.file, caller_line_}));
}

TEST_P(Places, FallBackOnSymbols) {
  objcopy({"--strip-debug", built_, path("app")});
  EXPECT_EQ(place_in(path("app"), plain_offset_), SourcePlace{"codec::send<int>"});
}

TEST_P(Places, ComeFromASeparateFileOfTheSameBuildOnly) {
  objcopy({"--only-keep-debug", built_, path("app.debug")});
  objcopy({"--strip-all", "--add-gnu-debuglink=" + path("app.debug"), built_, path("app")});
  EXPECT_EQ(place_in(path("app"), plain_offset_).line, plain_line_);
  objcopy({"--remove-section=.note.gnu.build-id", "--remove-section=.comment", path("app.debug")});
  EXPECT_EQ(place_in(path("app"), plain_offset_), SourcePlace{});
}

TEST_P(Places, AreLeftOutWhenNothingIsKnown) {
  EXPECT_EQ(place_in(built_, "0xffffffffff"), SourcePlace{});
  EXPECT_EQ(place_in(path("none"), plain_offset_), SourcePlace{});
  EXPECT_EQ(place_in(file("script", "#!/bin/sh\n"), plain_offset_), SourcePlace{});
  EXPECT_EQ(place_in(file("cut", read_file(built_, 1 << 24).substr(0, 900)), plain_offset_), SourcePlace{});
}

INSTANTIATE_TEST_SUITE_P(Programs, Places, testing::Values("movable", "fixed"),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace misfire::cli
