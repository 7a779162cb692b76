#include <misfire/detail/units.h>
#include <misfire/detail/utf8.h>
#include <misfire/plan.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <ostream>
#include <system_error>

#include "parsing.h"
#include "spelling.h"

namespace misfire {
namespace {

constexpr std::array<std::string_view, 4> kSettingNames{"seed", "device-memory", "devices", "driver-version"};

text::Parsed<int> parse_devices(std::string_view value) {
  const auto count = detail::parse_natural(value);
  if (!count) return text::refuse(count.error());
  if (*count > kMaxPlanDevices) return text::refuse("the limit is " + std::to_string(kMaxPlanDevices));
  return static_cast<int>(*count);
}

text::Parsed<int> parse_driver_version(std::string_view value) {
  const std::size_t dot = value.find('.');
  const bool has_dot = dot != std::string_view::npos;
  const auto major = detail::parse_natural(value.substr(0, dot));
  const auto minor = detail::parse_natural(has_dot ? value.substr(dot + 1) : "0");
  if (major && minor) {
    if (*major >= 1 && *major < 100 && *minor < 100) return static_cast<int>(*major * 1000 + *minor * 10);
    if (!has_dot && *major >= 1000 && *major < 100'000 && *major % 10 == 0) return static_cast<int>(*major);
  }
  return text::refuse(text::cite(value) + " is not a CUDA version, such as 12.4 or 12040");
}

template <class T>
text::Parsed<void> set_once(std::optional<T>& setting, const text::Parsed<T>& value) {
  if (setting) return text::refuse("it is set twice");
  if (!value) return text::refuse(value.error());
  setting = *value;
  return {};
}

text::Parsed<void> apply_setting(Plan& plan, std::string_view name, std::string_view rest) {
  const auto value = spelling::take_value(rest, false);
  if (!value) return text::refuse(value.error());
  if (!rest.empty()) return text::refuse("unexpected " + text::cite(rest) + " after the value");
  if (name == "seed") return set_once(plan.seed, detail::parse_natural(*value));
  if (name == "device-memory") return set_once(plan.device_memory, detail::parse_size(*value));
  if (name == "devices") return set_once(plan.devices, parse_devices(*value));
  return set_once(plan.driver_version, parse_driver_version(*value));
}

bool is_setting(std::string_view name) {
  return std::ranges::find(kSettingNames, name) != kSettingNames.end();
}

text::Parsed<void> read_setting(Plan& plan, std::string_view written, std::string_view rest) {
  const std::string name = text::keyword(written, '-');
  if (is_setting(name)) {
    const auto applied = apply_setting(plan, name, rest);
    return applied ? applied : text::refuse(name + ": " + applied.error());
  }
  if (name.starts_with("cu") || name.starts_with('@') || name.starts_with('*')) {
    return text::refuse("expected ':' between the calls and the key in " + text::cite(written));
  }
  return text::refuse(text::unknown("setting", written, kSettingNames));
}

text::Parsed<void> read_plan_line(Plan& plan, std::string_view line) {
  if (line.empty() || line.starts_with('#')) return {};
  const std::size_t separator = std::min(line.find_first_of("=:#"), line.size());
  const std::string_view head = text::trim(line.substr(0, separator));
  if (line.substr(separator).starts_with('=')) return read_setting(plan, head, line.substr(separator + 1));
  if (is_setting(text::keyword(head, '-'))) return text::refuse("expected '=' after " + text::cite(head));

  if (plan.rules.size() == kMaxPlanRules)
    return text::refuse("the plan has more than the limit of 10,000 rules");
  auto rule = parse_rule(line);
  if (!rule) return text::refuse(rule.error().cause);
  plan.rules.push_back(std::move(*rule));
  return {};
}

/// Lines end in LF, CRLF or CR.
std::string_view take_line(std::string_view& rest) {
  const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
  rest.remove_prefix(line.size());
  if (rest.starts_with('\r')) rest.remove_prefix(1);
  if (rest.starts_with('\n')) rest.remove_prefix(1);
  return line;
}

}  // namespace

tl::expected<Plan, PlanError> parse_plan(std::string_view text, std::string_view source_name) {
  const auto refusal = [&](std::size_t line, std::string cause) {
    return tl::unexpected{PlanError{std::string{source_name}, line, std::move(cause)}};
  };
  if (text.size() > kMaxPlanBytes) return refusal(0, "the plan is larger than the limit of 1 MiB");
  if (text::is_utf16(text) || text.find('\0') != std::string_view::npos) {
    return refusal(0, "the plan is UTF-16 or binary; save it as UTF-8 text");
  }

  Plan plan;
  for (std::size_t number = 1; !text.empty(); ++number) {
    // On any line, since plans get concatenated.
    const std::string_view line = text::without_byte_order_mark(take_line(text));
    if (const auto read = read_plan_line(plan, text::trim(line)); !read) return refusal(number, read.error());
  }
  return plan;
}

tl::expected<Plan, PlanError> load_plan(const std::string& path) {
  const auto unreadable = [&] {
    const std::string reason = std::generic_category().message(errno);
    return tl::unexpected{PlanError{path, 0, "cannot read the plan: " + reason}};
  };
  const auto close = [](std::FILE* stream) { std::fclose(stream); };
  const std::unique_ptr<std::FILE, decltype(close)> file{std::fopen(path.c_str(), "rbe"), close};
  if (!file) return unreadable();
  std::string contents(kMaxPlanBytes + 1, '\0');
  contents.resize(std::fread(contents.data(), 1, contents.size(), file.get()));
  if (std::ferror(file.get()) != 0) return unreadable();
  return parse_plan(contents, path);
}

std::string to_string(const Plan& plan) {
  std::string result;
  if (plan.seed) result += "seed = " + std::to_string(*plan.seed) + '\n';
  if (plan.device_memory) result += "device-memory = " + detail::size_text(*plan.device_memory) + '\n';
  if (plan.devices) result += "devices = " + std::to_string(*plan.devices) + '\n';
  if (const std::optional<int> version = plan.driver_version) {
    result += "driver-version = " + std::to_string(*version / 1000) + '.' +
              std::to_string(*version % 1000 / 10) + '\n';
  }
  for (const Rule& rule : plan.rules) result += to_string(rule) + '\n';
  return result;
}

std::ostream& operator<<(std::ostream& stream, const Plan& plan) { return stream << to_string(plan); }

std::string to_string(const PlanError& error) {
  std::string place = text::escape(error.source, {});
  if (error.line != 0) place += (place.empty() ? "line " : ":") + std::to_string(error.line);
  return place.empty() ? error.cause : place + ": " + error.cause;
}

}  // namespace misfire
