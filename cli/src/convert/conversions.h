// Makes plans and timelines from other files. Each function throws `Failure`, naming the file and the cause.
#pragma once

#include <misfire/plan.h>

#include <string>
#include <vector>

namespace misfire::cli {

struct Conversion {
  std::string text;
  /// What could not be carried over.
  std::vector<std::string> warnings;
};

/// The text of a plan that makes the same calls fail with the same codes.
[[nodiscard]] Conversion plan_from_trace(const std::string& path);

/// The text of a plan, from a configuration of the spark-rapids fault injector.
[[nodiscard]] Conversion plan_from_faultinj(const std::string& path);

/// JSON that ui.perfetto.dev opens.
[[nodiscard]] Conversion perfetto_from_trace(const std::string& path);

}  // namespace misfire::cli
