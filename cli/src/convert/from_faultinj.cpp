// Reads a configuration of the spark-rapids fault injector. docs/rules.md says what carries over.
#include "base/failure.h"
#include "base/files.h"
#include "base/json_input.h"
#include "base/loose_text.h"
#include "convert/conversions.h"

#include <misfire/detail/quoting.h>
#include <misfire/detail/result_words.h>
#include <misfire/detail/utf8.h>

#include <charconv>
#include <climits>
#include <cmath>
#include <map>
#include <set>

namespace misfire::cli {
namespace {

using detail::Api;

/// A member of the file, and how to tell the user where it is.
struct ConfigNode {
  const Json* value = nullptr;
  std::string key;  ///< folded
  std::string written;
  std::string trail;  ///< such as "cudaDriverFaults.cuInit"
  const ConfigNode* parent = nullptr;
};

/// The defaults are the injector's.
struct FaultConfig {
  enum Type { kTrap, kAssert, kReturnCode };

  int type = kReturnCode;
  double percent = 0;
  int count = INT_MAX;
  int code = CUDA_SUCCESS;
};

Rule with_fault(const Rule& calls, const FaultConfig& fault) {
  Rule rule = calls.probability(std::min(fault.percent, 100.0) / 100);
  if (fault.count != INT_MAX) rule = rule.times(static_cast<std::uint64_t>(fault.count));
  if (fault.type == FaultConfig::kTrap) return rule.error(CUDA_ERROR_LAUNCH_FAILED).effect(Effect::deferred);
  if (fault.type == FaultConfig::kAssert) return rule.error(CUDA_ERROR_ASSERT).effect(Effect::deferred);
  const auto code = static_cast<CUresult>(fault.code);
  rule = rule.error(code).effect(Effect::after);
  // Only the answer is changed: the device stays sound.
  return is_sticky(code) ? rule.sticky(false) : rule;
}

class FaultinjReader {
 public:
  explicit FaultinjReader(const std::string& path) : path_{path}, text_{read_file(path, kMaxPlanBytes)} {}

  Conversion convert() && {
    const Json json = parse_json(text_, path_);
    const ConfigNode root{&json};
    const std::vector<ConfigNode> nodes = members(root);
    const auto has = [&](const char* key) { return std::ranges::count(nodes, key, &ConfigNode::key) != 0; };
    has_runtime_faults_ = has("cudaruntimefaults");
    for (const ConfigNode& node : nodes) read_setting(node);
    if (!has_runtime_faults_ && !has("cudadriverfaults"))
      throw Failure{path_ + " has neither cudaDriverFaults nor cudaRuntimeFaults"};
    if (warnings_.size() > kMostWarnings) warnings_.back() = path_ + ": further warnings are left out";
    if (plan_.rules.empty())
      warnings_.push_back(path_ + " has no fault that can fire, so the plan has no rules");
    return {"# The faults in " + text::printable(path_) + '\n' + to_string(plan_), std::move(warnings_)};
  }

 private:
  static constexpr std::size_t kMostWarnings = 50;

  void read_setting(const ConfigNode& node) {
    if (node.key == "seed") {
      plan_.seed = whole_number(node, 0, UINT_MAX);
    } else if (node.key == "dynamic") {
      if (truth(node)) warn(node, "a plan is read once, so later changes to it have no effect");
    } else if (node.key == "cudadriverfaults") {
      read_faults(node, Api::driver);
    } else if (node.key == "cudaruntimefaults") {
      read_faults(node, Api::runtime);
    } else if (node.key != "loglevel") {
      warn(node,
           "unknown key, left out; the keys are logLevel, dynamic, seed, cudaDriverFaults and "
           "cudaRuntimeFaults");
    }
  }

  void read_faults(const ConfigNode& section, Api api) {
    Rule others = *parse_rule(api == Api::runtime ? "cuda*" : has_runtime_faults_ ? "*,!cuda*" : "*");
    std::optional<FaultConfig> for_others;
    // By base name, the key whose fault it has.
    std::map<Entry, std::string> owners;
    std::set<Entry> named;
    for (const ConfigNode& node : members(section)) {
      if (!node.key.empty() && node.key.find_first_not_of("0123456789") == std::string::npos) {
        warn(node, "left out, since it is a CUPTI callback id; write the call's name");
        continue;
      }
      const std::optional<FaultConfig> fault = read_fault(node);
      if (node.key == "*") {
        for_others = fault;
      } else if (const Entry entry = entry_named(node, api); !fault) {
        named.insert(entry);
      } else if (const auto [owner, is_new] = owners.try_emplace(entry, node.written); is_new) {
        named.insert(entry);
        plan_.rules.push_back(with_fault(Rule{entry}, *fault));
      } else {
        warn(node,
             "left out, since the rule from " + text::cite(owner->second) + " covers every form of the call");
      }
    }
    if (!for_others) return;
    try {
      for (const Entry entry : named) others = others.except(entry);
      plan_.rules.push_back(with_fault(others, *for_others));
    } catch (const std::invalid_argument&) {
      warn(section, "'*' is left out, since every call is named");
    }
  }

  /// Nothing if it cannot fire.
  std::optional<FaultConfig> read_fault(const ConfigNode& call) {
    FaultConfig fault;
    for (const ConfigNode& node : members(call)) {
      if (node.key == "injectiontype") {
        fault.type = static_cast<int>(whole_number(node, FaultConfig::kTrap, FaultConfig::kReturnCode));
      } else if (node.key == "percent") {
        fault.percent = number(node);
        if (fault.percent != std::floor(fault.percent))
          warn(node, "taken as a fraction of a percent, though the injector itself reads only whole numbers");
      } else if (node.key == "interceptioncount") {
        fault.count = static_cast<int>(whole_number(node, INT_MIN, INT_MAX));
        if (fault.count < 0) warn(node, "a negative count never fires; for no limit, leave the key out");
      } else if (node.key == "substitutereturncode") {
        fault.code = static_cast<int>(whole_number(node, CUDA_SUCCESS, CUDA_ERROR_UNKNOWN));
      } else {
        refuse(node, "unknown key; use injectionType, percent, interceptionCount or substituteReturnCode");
      }
    }
    if (fault.percent <= 0 || fault.count <= 0) return std::nullopt;
    if (fault.type != FaultConfig::kReturnCode || fault.code != CUDA_SUCCESS) return fault;
    warn(call, "left out, since its substituteReturnCode is 0 or missing, and no rule makes a call succeed");
    return std::nullopt;
  }

  /// The first form of the call.
  [[nodiscard]] Entry entry_named(const ConfigNode& node, Api api) const {
    if (node.key.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos)
      refuse(node, "expected the name of a call, or '*' alone");
    const auto calls = detail::CallSet::parse(node.written);
    if (!calls) refuse(node, calls.error());
    std::size_t index = 0;
    while (!calls->entries()[index]) ++index;
    const auto entry = static_cast<Entry>(index);
    if (detail::api_of(entry) != api)
      refuse(node, api == Api::driver ? "this call belongs in cudaRuntimeFaults"
                                      : "this call belongs in cudaDriverFaults");
    return entry;
  }

  [[nodiscard]] std::vector<ConfigNode> members(const ConfigNode& node) const {
    if (!node.value->is_object()) refuse(node, "expected an object in { }");
    std::vector<ConfigNode> nodes;
    std::set<std::string> keys;
    for (const auto& [key, value] : node.value->get_ref<const Json::object_t&>()) {
      const std::string step = text::printable(text::clipped(without_blanks(key), 64));
      nodes.push_back(
          {&value, folded_word(key), key, node.trail.empty() ? step : node.trail + '.' + step, &node});
      if (!keys.insert(nodes.back().key).second) refuse(nodes.back(), "it is given twice");
    }
    return nodes;
  }

  [[nodiscard]] static std::string scalar_word(const ConfigNode& node) {
    return folded_word(node.value->is_string() ? node.value->get<std::string>() : node.value->dump());
  }

  [[nodiscard]] bool truth(const ConfigNode& node) const {
    const std::string word = scalar_word(node);
    if (word == "true" || word == "yes" || word == "1") return true;
    if (word != "false" && word != "no" && word != "0")
      refuse(node, text::cite(word) + " is neither true nor false");
    return false;
  }

  [[nodiscard]] double number(const ConfigNode& node) const {
    const std::string word = scalar_word(node);
    std::string_view digits = word;
    if (node.key == "percent" && digits.ends_with('%'))
      digits = without_blanks(digits.substr(0, digits.size() - 1));
    if (digits.starts_with('+')) digits.remove_prefix(1);
    double value = 0;
    const auto [stop, error] = std::from_chars(digits.begin(), digits.end(), value);
    if (error != std::errc{} || stop != digits.end() || !std::isfinite(value))
      refuse(node, text::cite(word) + " is not a number");
    return value;
  }

  [[nodiscard]] std::int64_t whole_number(const ConfigNode& node, std::int64_t least,
                                          std::int64_t most) const {
    const double value = number(node);
    if (value != std::floor(value) || value < static_cast<double>(least) ||
        value > static_cast<double>(most)) {
      refuse(node, text::cite(scalar_word(node)) + " is not a whole number from " + std::to_string(least) +
                       " to " + std::to_string(most));
    }
    return static_cast<std::int64_t>(value);
  }

  /// The parser keeps no positions, so this looks for each key after its parent's.
  [[nodiscard]] std::size_t offset_of(const ConfigNode& node) const {
    return node.parent == nullptr ? 0 : text_.find('"' + node.written + '"', offset_of(*node.parent));
  }

  [[nodiscard]] std::string message(const ConfigNode& node, const std::string& cause) const {
    std::string place = path_;
    if (const std::size_t offset = offset_of(node); offset != std::string::npos)
      place += ':' + std::to_string(1 + std::ranges::count(std::string_view{text_}.substr(0, offset), '\n'));
    return place + ": " + (node.trail.empty() ? "" : node.trail + ": ") + cause;
  }

  void warn(const ConfigNode& node, const std::string& cause) {
    if (warnings_.size() <= kMostWarnings) warnings_.push_back(message(node, cause));
  }

  [[noreturn]] void refuse(const ConfigNode& node, const std::string& cause) const {
    throw Failure{message(node, cause)};
  }

  const std::string& path_;
  const std::string text_;
  bool has_runtime_faults_ = false;
  Plan plan_;
  std::vector<std::string> warnings_;
};

}  // namespace

Conversion plan_from_faultinj(const std::string& path) { return FaultinjReader{path}.convert(); }

}  // namespace misfire::cli
