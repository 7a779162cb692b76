#include "suite.h"

#include "recording.h"
#include "support/hardware.h"

#include <misfire/fake_driver.h>

#include <optional>

namespace misfire::differential {
namespace {

/// Leaves out a case that cannot be run, and fails the test for it.
Recording outputs_of(const std::vector<Case>& cases, const std::function<Driver()>& make_driver) {
  Recording outputs;
  std::optional<Runner> runner;
  for (const Case& which : cases) {
    try {
      if (!runner) runner.emplace(make_driver());
      EXPECT_TRUE(outputs.emplace(which.name, runner->run(which)).second)
          << "two cases are named " << which.name;
    } catch (const std::runtime_error& error) {
      ADD_FAILURE() << which.name << ": " << error.what();
      runner.reset();
    }
  }
  return outputs;
}

void compare_outputs(const std::string& suite, const std::vector<Case>& cases, const Recording& outputs) {
  const char* const chosen = std::getenv("MISFIRE_RECORDINGS");
  const std::filesystem::path folder = chosen != nullptr ? chosen : MISFIRE_RECORDINGS_FOLDER;
  const Recording summaries = read_recording(folder / (suite + ".txt"));
  ASSERT_FALSE(summaries.empty()) << folder << " has no recording of " << suite;
  EXPECT_EQ(summaries.size(), cases.size()) << "the recording is of other cases";
  std::optional<Recording> full;
  for (const Case& which : cases) {
    if (!outputs.contains(which.name)) continue;
    if (!summaries.contains(which.name)) {
      ADD_FAILURE() << which.name << " has not been recorded";
      continue;
    }
    const Words& actual = outputs.at(which.name);
    const std::string rough = difference_from_summary(which, summaries.at(which.name), actual);
    if (rough.empty()) continue;
    if (!full) full = read_recording(folder / (suite + ".full"));
    const std::string exact =
        full->contains(which.name) ? difference_from_output(which, full->at(which.name), actual) : "";
    ADD_FAILURE() << which.name << ": " << (exact.empty() ? rough : exact);
  }
}

}  // namespace

void compare_fake(const std::string& suite, const std::vector<Case>& cases) {
  compare_outputs(suite, cases, outputs_of(cases, [] {
                    return FakeDriver{{.on_finding = [](const Finding& finding) { ADD_FAILURE() << finding; },
                                       .kernel_checks = UINT64_MAX}}
                        .driver();
                  }));
}

void compare_gpu(const std::string& suite, const std::vector<Case>& cases) {
  MISFIRE_REAL_DRIVER_OR_SKIP(driver);
  const Recording outputs = outputs_of(cases, [&] { return driver; });
  const char* const record_into = std::getenv("MISFIRE_RECORD");
  if (record_into == nullptr) return compare_outputs(suite, cases, outputs);

  Recording summaries;
  for (const Case& which : cases) {
    if (outputs.contains(which.name)) summaries[which.name] = summary_of(which, outputs.at(which.name));
  }
  const std::filesystem::path folder = record_into;
  const std::string device = Runner{driver}.device();
  write_recording(folder / (suite + ".txt"), device, summaries);
  write_recording(folder / (suite + ".full"), device, outputs);
}

}  // namespace misfire::differential
