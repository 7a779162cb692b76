// Rules as text. One table of keys drives both reading and printing.
#include <misfire/detail/units.h>
#include <misfire/plan.h>
#include <misfire/rule.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <ostream>
#include <stdexcept>

#include "parsing.h"
#include "spelling.h"

namespace misfire {
namespace {

using text::Parsed;

constexpr std::array<std::string_view, 3> kEffectNames{"before", "after", "deferred"};

struct ShownTerms : Rule::Terms {
  /// Whose names the codes get.
  detail::Api api;
};

Parsed<Rule> read_error(const Rule& rule, std::string_view value) {
  return spelling::parse_error(value).map([&](CUresult code) { return rule.error(code); });
}

std::string show_error(const ShownTerms& terms) {
  return terms.error ? spelling::error_text(terms.api, *terms.error) : "";
}

Parsed<Rule> read_effect(const Rule& rule, std::string_view value) {
  const auto* found = std::ranges::find(kEffectNames, text::lower(text::trim(value)));
  if (found == kEffectNames.end()) return text::refuse(text::unknown("effect", value, kEffectNames));
  return rule.effect(static_cast<Effect>(found - kEffectNames.begin()));
}

std::string show_effect(const ShownTerms& terms) {
  return terms.effect == Effect::before ? "" : std::string{to_string(terms.effect)};
}

Parsed<Rule> read_sticky(const Rule& rule, std::string_view value) {
  const std::string word = text::lower(text::trim(value));
  if (word == "yes" || word == "true" || word == "on" || word == "1") return rule.sticky(true);
  if (word == "no" || word == "false" || word == "off" || word == "0") return rule.sticky(false);
  return text::refuse(text::cite(value) + " is neither yes nor no");
}

std::string show_sticky(const ShownTerms& terms) {
  if (!terms.sticky) return {};
  return *terms.sticky ? "yes" : "no";
}

Parsed<Rule> read_when(const Rule& rule, std::string_view value) {
  const std::size_t plus = value.find('+');
  const bool has_plus = plus != std::string_view::npos;
  const std::string_view range = value.substr(0, plus);
  const std::string_view step_text = has_plus ? text::trim(value.substr(plus + 1)) : "";
  const std::size_t dots = range.find("..");

  const auto first = detail::parse_natural(range.substr(0, dots));
  const auto open_end = has_plus ? Parsed<std::uint64_t>{Occurrences::kEndless} : first;
  const auto last = dots == std::string_view::npos ? open_end : detail::parse_natural(range.substr(dots + 2));
  const auto step = detail::parse_natural(step_text.empty() ? "1" : step_text);
  for (const auto* part : {&first, &last, &step}) {
    if (!*part) return text::refuse(part->error() + "; write N, N+, N..M or N+STEP");
  }
  return rule.when(*first, *last, *step);
}

std::string show_when(const ShownTerms& terms) {
  const Occurrences& when = terms.when;
  if (when == Occurrences{}) return {};
  std::string result = std::to_string(when.first);
  if (when.last == when.first) return result;
  if (when.last != Occurrences::kEndless) result += ".." + std::to_string(when.last);
  if (when.last == Occurrences::kEndless || when.step != 1) result += '+';
  return when.step == 1 ? result : result + std::to_string(when.step);
}

Parsed<Rule> read_probability(const Rule& rule, std::string_view value) {
  std::string_view number = text::trim(value);
  const bool is_percentage = number.ends_with('%');
  if (is_percentage) number = text::trim(number.substr(0, number.size() - 1));
  const char* const end = number.data() + number.size();
  double probability = 0;
  const auto [stop, error] = std::from_chars(number.data(), end, probability);
  if (error != std::errc{} || stop != end) {
    return text::refuse(text::cite(value) + " is not a probability, such as 0.01 or 1%");
  }
  return rule.probability(is_percentage ? probability / 100 : probability);
}

std::string show_probability(const ShownTerms& terms) {
  if (terms.probability == 1) return {};
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), terms.probability).ptr};
}

Parsed<Rule> read_times(const Rule& rule, std::string_view value) {
  return detail::parse_natural(value).map([&](std::uint64_t count) { return rule.times(count); });
}

std::string show_times(const ShownTerms& terms) { return terms.times ? std::to_string(*terms.times) : ""; }

Parsed<Rule> read_min_bytes(const Rule& rule, std::string_view value) {
  return detail::parse_size(value).map([&](std::uint64_t bytes) { return rule.min_bytes(bytes); });
}

std::string show_min_bytes(const ShownTerms& terms) {
  return terms.min_bytes ? detail::size_text(*terms.min_bytes) : "";
}

Parsed<Rule> read_kernel(const Rule& rule, std::string_view value) { return rule.kernel(value); }

std::string show_kernel(const ShownTerms& terms) {
  return terms.kernel.empty() ? "" : spelling::name_text(terms.kernel);
}

Parsed<Rule> read_site(const Rule& rule, std::string_view value) { return rule.site(value); }

std::string show_site(const ShownTerms& terms) {
  return terms.site.empty() ? "" : spelling::name_text(terms.site);
}

Parsed<Rule> read_process(const Rule& rule, std::string_view value) { return rule.process(value); }

std::string show_process(const ShownTerms& terms) {
  return terms.process.empty() ? "" : spelling::name_text(terms.process);
}

Parsed<Rule> read_delay(const Rule& rule, std::string_view value) {
  if (text::lower(text::trim(value)) == "forever") return rule.delay(Rule::kForever);
  return detail::parse_duration(value).map([&](std::chrono::nanoseconds delay) { return rule.delay(delay); });
}

std::string show_delay(const ShownTerms& terms) {
  if (!terms.delay) return {};
  return *terms.delay == Rule::kForever ? "forever" : detail::duration_text(*terms.delay);
}

struct RuleKey {
  std::string_view name;
  Parsed<Rule> (*read)(const Rule&, std::string_view);
  /// Empty when the rule has the default.
  std::string (*show)(const ShownTerms&);
  bool takes_name = false;
};

/// In the order of the canonical text.
constexpr RuleKey kRuleKeys[] = {
    {"error", read_error, show_error},
    {"effect", read_effect, show_effect},
    {"sticky", read_sticky, show_sticky},
    {"delay", read_delay, show_delay},
    {"min-bytes", read_min_bytes, show_min_bytes},
    {"kernel", read_kernel, show_kernel, true},
    {"process", read_process, show_process, true},
    {"site", read_site, show_site, true},
    {"when", read_when, show_when},
    {"p", read_probability, show_probability},
    {"times", read_times, show_times},
};

Parsed<const RuleKey*> take_key(std::string_view& rest) {
  const std::string_view written = rest.substr(0, rest.find_first_of("=:#"));
  rest.remove_prefix(written.size());
  const std::string name = text::keyword(written, '-');
  if (name.empty()) return text::refuse("expected key=value after ':'");
  const RuleKey* key = std::ranges::find(kRuleKeys, name, &RuleKey::name);
  if (key == std::end(kRuleKeys)) {
    std::array<std::string_view, std::size(kRuleKeys)> names;
    std::ranges::transform(kRuleKeys, names.begin(), &RuleKey::name);
    return text::refuse(text::unknown("key", text::trim(written), names));
  }
  if (!rest.starts_with('=')) return text::refuse(name + ": expected '=' and a value");
  rest.remove_prefix(1);
  return key;
}

Parsed<Rule> read_term(const Rule& rule, const RuleKey& key, std::string_view& rest) {
  const auto value = spelling::take_value(rest, key.takes_name);
  if (!value) return text::refuse(value.error());
  try {
    return key.read(rule, *value);
  } catch (const std::invalid_argument& senseless) {
    return text::refuse(text::cite(*value) + " makes no sense: " + senseless.what());
  }
}

Parsed<Rule> read_terms(Rule rule, std::string_view rest) {
  std::array<bool, std::size(kRuleKeys)> given{};
  while (rest.starts_with(':')) {
    rest.remove_prefix(1);
    const auto key = take_key(rest);
    if (!key) return text::refuse(key.error());
    const std::string name{(*key)->name};
    if (std::exchange(given[static_cast<std::size_t>(*key - kRuleKeys)], true)) {
      return text::refuse(name + " is given twice");
    }
    auto changed = read_term(rule, **key, rest);
    if (!changed) return text::refuse(name + ": " + changed.error());
    rule = std::move(*changed);
  }
  return rule;
}

}  // namespace

std::string_view to_string(Effect effect) noexcept { return kEffectNames[static_cast<std::size_t>(effect)]; }

tl::expected<Rule, PlanError> parse_rule(std::string_view text) {
  const auto refusal = [](std::string cause) { return tl::unexpected{PlanError{.cause = std::move(cause)}}; };
  if (text.size() > kMaxPlanBytes) return refusal("the rule is longer than the limit of 1 MiB");
  text = text::trim(text);
  if (text.find_first_of("\r\n") != std::string_view::npos) return refusal("a rule is one line");

  const std::size_t end = std::min(text.find_first_of(":#"), text.size());
  auto calls = detail::CallSet::parse(text.substr(0, end));
  if (!calls) return refusal(calls.error());
  auto rule = read_terms(Rule{std::move(*calls)}, text.substr(end));
  if (!rule) return refusal(rule.error());
  return std::move(*rule);
}

std::string to_string(const Rule& rule) {
  std::string result = rule.calls_.text();
  const ShownTerms terms{rule.terms(),
                         rule.calls_.has_driver_calls() ? detail::Api::driver : detail::Api::runtime};
  for (const RuleKey& key : kRuleKeys) {
    const std::string value = key.show(terms);
    if (!value.empty()) result.append(":").append(key.name).append("=").append(value);
  }
  return result;
}

std::ostream& operator<<(std::ostream& stream, const Rule& rule) { return stream << to_string(rule); }

}  // namespace misfire
