#include "report/shown_frames.h"

#include <gmock/gmock.h>

namespace misfire::cli {
namespace {

TEST(ShownFrames, IncludeTheFirstLineOfTheProgramsOwnPythonBeyondAnExtensionWithSourceLines) {
  Report report;
  report.places = {{"ext.so+0x1", {"launch", "ext.cpp", 1}},
                   {"ext.so+0x2", {"run", "ext.cpp", 2}},
                   {"ext.so+0x3", {"call", "ext.cpp", 3}},
                   {"ext.so+0x4", {"wrapper", "ext.cpp", 4}},
                   {"basic.py:5", {"ones", "/venv/lib/python3.11/site-packages/ext/basic.py", 5}},
                   {"app.py:6", {"fill", "/home/app.py", 6}},
                   {"app.py:7", {"<module>", "/home/app.py", 7}}};
  const Finding::Step step{
      .call = "cuLaunchKernel",
      .site = "ext.so+0x1",
      .callers = {"ext.so+0x2", "ext.so+0x3", "ext.so+0x4", "basic.py:5", "app.py:6", "app.py:7"}};
  EXPECT_THAT(ShownFrames{report}.lines(step), testing::ElementsAre("launch (ext.cpp:1)", "run (ext.cpp:2)",
                                                                    "call (ext.cpp:3)", "fill (app.py:6)"));
}

}  // namespace
}  // namespace misfire::cli
