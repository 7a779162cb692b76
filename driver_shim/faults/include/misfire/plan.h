// A fault plan: rules, and the settings of the run. docs/rules.md describes the file format.
#pragma once

#include <misfire/plan_error.h>
#include <misfire/rule.h>

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <tl/expected.hpp>
#include <vector>

namespace misfire {

inline constexpr std::size_t kMaxPlanBytes = std::size_t{1} << 20;
inline constexpr std::size_t kMaxPlanRules = 10'000;
inline constexpr std::size_t kMaxPlanDevices = 1024;

/// An injector uses the rules and the seed. The other settings are for whoever makes the driver.
struct Plan {
  std::vector<Rule> rules;
  std::optional<std::uint64_t> seed;
  std::optional<std::uint64_t> device_memory;  ///< in bytes
  std::optional<int> devices;
  std::optional<int> driver_version;  ///< as cuDriverGetVersion gives it: 12040 for 12.4

  friend bool operator==(const Plan&, const Plan&) = default;
};

/// Reads the text of a plan file. It stops at the first error, which carries `source_name`, the line and the
/// cause. Text past `kMaxPlanBytes` or `kMaxPlanRules` is an error too. Safe to call from any thread.
[[nodiscard]] tl::expected<Plan, PlanError> parse_plan(std::string_view text,
                                                       std::string_view source_name = {});

/// Reads a plan file, and fails as `parse_plan` does or because the file cannot be read. It reads no further
/// than the size limit, so a huge or endless file is refused quickly.
[[nodiscard]] tl::expected<Plan, PlanError> load_plan(const std::string& path);

/// The text of a plan file: the settings, then the rules, each ending in a newline.
[[nodiscard]] std::string to_string(const Plan& plan);
std::ostream& operator<<(std::ostream& stream, const Plan& plan);

}  // namespace misfire
