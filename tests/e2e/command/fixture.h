// Runs the built command as a user would.
#pragma once

#include "base/temporary_folder.h"

#include <gmock/gmock.h>

#include <string>
#include <vector>

namespace misfire::cli {

using Words = std::vector<std::string>;

inline const std::string kMisfire = MISFIRE_BIN "/misfire";
inline const std::string kSubject = MISFIRE_BIN "/subject";

struct Reported {
  std::string kind;
  std::string injected_call;
  std::string plan;

  friend bool operator==(const Reported&, const Reported&) = default;
  friend std::ostream& operator<<(std::ostream& out, const Reported& finding) {
    return out << finding.kind << " after " << finding.plan;
  }
};

struct Result {
  int status = 0;
  std::string output;
  std::string errors;
  /// These come from the JSON report, if there is one.
  int runs = 0;
  std::vector<Reported> findings;
};

class Command : public testing::Test {
 protected:
  Result shell(const std::string& line);
  Result misfire(Words words);
  /// Each runs the subject, with a JSON report.
  Result run(const Words& options, const Words& arguments) { return on_subject("run", options, arguments); }
  Result sweep(const Words& options, const Words& arguments) {
    return on_subject("sweep", options, arguments);
  }

  /// In a folder whose name needs care.
  [[nodiscard]] std::string path(const std::string& name) const;
  std::string write(const std::string& name, const std::string& text) const;
  [[nodiscard]] std::string read(const std::string& name) const;

  std::string subject = kSubject;
  Words environment{"PATH=/usr/bin:/bin"};

 private:
  Result execute(Words command);
  Result on_subject(const char* subcommand, Words options, const Words& arguments);

  TemporaryFolder folder_;
};

}  // namespace misfire::cli
