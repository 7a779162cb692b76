// Reports and files for the tests of reports.
#pragma once

#include <gmock/gmock.h>

#include "base/failure.h"
#include "base/files.h"
#include "base/temporary_folder.h"
#include "report/output.h"

namespace misfire::cli {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

inline Finding sample_leak() {
  return {.kind = FindingKind::leak,
          .message = "the program went on without releasing a stream",
          .steps = {{"created", "cuStreamCreate", "app+0x10"},
                    {"injected", "cuMemAlloc", "app+0x20", "-> CUDA_ERROR_OUT_OF_MEMORY"}},
          .injected_call = "cuMemAlloc",
          .plan = "cuMemAlloc:error=out_of_memory:when=1",
          .runs = 2,
          .timeline = {{"cuStreamCreate", "app+0x10"},
                       {"cuMemsetD8Async", "app+0x18", 0x50},
                       {"cuMemAlloc", "app+0x20", std::nullopt, 2, true}},
          .output = "out of memory\n",
          .seen_with = {"cuMemAlloc:error=out_of_memory:when=1", "cuMemcpyHtoD:error=invalid_value:when=1"}};
}

inline Finding sample_swallowed_error() {
  return {.kind = FindingKind::swallowed_error,
          .message = "the program exited with status 0 with different standard output",
          .steps = {{"injected", "cuLaunchKernel", "libcodec.so.1+0x2f10", "-> CUDA_ERROR_INVALID_VALUE"}},
          .injected_call = "cuLaunchKernel",
          .plan = "cuLaunchKernel:error=invalid_value:when=2"};
}

inline Report sample_report() {
  using enum SweepRun::Outcome;
  Report report{.command = {"./app", "two words"}, .seconds = 1.5};
  report.results.findings = {sample_leak(), sample_swallowed_error()};
  report.results.runs = {
      {"cuStreamCreate", "app+0x10", "out_of_memory", "cuStreamCreate:error=out_of_memory:when=1", reported},
      {"cuMemAlloc", "app+0x20", "out_of_memory", sample_leak().plan, finding},
      {"cuLaunchKernel", "libcodec.so.1+0x2f10", "invalid_value", "cuLaunchKernel:error=invalid_value:when=1",
       survived},
      {"cuLaunchKernel", "libcodec.so.1+0x2f10", "invalid_value", sample_swallowed_error().plan, finding},
      {"cuMemcpyHtoD", "app+0x30", "invalid_value", "cuMemcpyHtoD:error=invalid_value:when=1", finding},
      {"cuCtxSynchronize", "app+0x40", "unknown", "cuCtxSynchronize:error=unknown:when=1", not_fired}};
  report.places = {
      {"app+0x10", {"codec::open", "/src/upload.cpp", 12}},
      {"app+0x20", {"reserve", "/src/buffer.h", 7, {{"codec::send<int>", "/src/upload.cpp", 41}}}}};
  return report;
}

/// With `text` wherever a program or a user has a say.
inline Report report_full_of(const std::string& text) {
  const Finding finding{FindingKind::race,
                        text,
                        {{text, text, text, text}, {"injected", text, text, text}},
                        text,
                        text,
                        1,
                        {{text, text, 7, 700, true}},
                        text};
  return {
      .command = {text, text},
      .run_options = {text},
      .sweep_options = {text},
      .results =
          {{finding}, {finding}, {{text, text, text, text, SweepRun::Outcome::finding}}, {text}, text, false},
      .suppressed = {finding},
      .places = {{text, {text, text, 1, {{text, text, 2}}}}},
      .ending = text};
}

inline std::size_t occurrences(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string_view::npos; ++at) ++count;
  return count;
}

/// The message of the `Failure` that it throws.
template <class Action>
std::string failure_of(Action action) {
  try {
    static_cast<void>(action());
  } catch (const Failure& failure) {
    return failure.what();
  }
  return "(no failure)";
}

/// The standard output of a shell command, which has to succeed.
inline std::string output_of(const std::string& command) {
  std::FILE* pipe =
      popen(command.c_str(), "r");  // NOLINT(bugprone-command-processor): the shell is the judge
  std::string output;
  for (int c = 0; (c = std::fgetc(pipe)) != EOF;) output += static_cast<char>(c);
  EXPECT_EQ(pclose(pipe), 0) << command;
  return output;
}

class WithFiles : public testing::Test {
 protected:
  [[nodiscard]] std::string path(const std::string& name) const { return folder_.path() / ("é " + name); }

  [[nodiscard]] std::string file(const std::string& name, std::string_view text) const {
    write_file(path(name), text);
    return path(name);
  }

 private:
  TemporaryFolder folder_;
};

}  // namespace misfire::cli
