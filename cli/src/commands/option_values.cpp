#include "commands/option_values.h"

#include "base/failure.h"

#include <fmt/format.h>
#include <misfire/detail/units.h>

namespace misfire::cli {

std::uint64_t read_number(const char* option, const std::string& text, std::uint64_t least,
                          std::uint64_t most) {
  const auto number = detail::parse_natural(text);
  if (!number) throw Failure{fmt::format("{}: {}", option, number.error())};
  if (*number < least) throw Failure{fmt::format("{} must be at least {}", option, least)};
  if (*number > most) throw Failure{fmt::format("{} must be at most {}", option, most)};
  return *number;
}

std::chrono::nanoseconds read_timeout(const std::string& text) {
  const auto duration = detail::parse_duration(text);
  if (!duration) throw Failure{"--timeout: " + duration.error()};
  if (duration->count() == 0) throw Failure{"--timeout must be more than 0"};
  return *duration;
}

std::pair<std::size_t, std::size_t> read_shard(const std::string& text) {
  const std::size_t slash = text.find('/');
  if (slash == std::string::npos) throw Failure{"--shard takes I/N, such as 2/8"};
  const std::size_t count = read_number("the N of --shard", text.substr(slash + 1), 1, 1'000'000);
  return {read_number("the I of --shard", text.substr(0, slash), 1, count), count};
}

Plan read_plan(const std::optional<std::string>& file, const std::vector<std::string>& lines) {
  auto plan = file ? load_plan(*file) : Plan{};
  if (!plan) throw Failure{to_string(plan.error())};
  for (const std::string& line : lines) {
    const auto more = parse_plan(line);
    if (!more) throw Failure{"--inject: " + more.error().cause};
    if (*more == Plan{}) throw Failure{"--inject needs a rule, such as cuMemAlloc:when=2"};
    plan->rules.insert(plan->rules.end(), more->rules.begin(), more->rules.end());
    if (more->seed) plan->seed = more->seed;
    if (more->device_memory) plan->device_memory = more->device_memory;
    if (more->devices) plan->devices = more->devices;
    if (more->driver_version) plan->driver_version = more->driver_version;
  }
  // The drop-in gets the whole as text, under the same limits.
  if (const auto whole = parse_plan(to_string(*plan)); !whole)
    throw Failure{"the plan as a whole: " + whole.error().cause};
  return std::move(*plan);
}

}  // namespace misfire::cli
