#include <misfire/detail/quoting.h>
#include <misfire/detail/result_words.h>
#include <misfire/site.h>
#include <misfire/trace.h>

#include <algorithm>
#include <ostream>

#include "real_digits.h"

namespace misfire {
namespace {

/// Keeps the program's text on one line, and away from the terminal's controls.
std::string escaped(std::string_view text) { return text::escape(text, R"("\)"); }

std::string value_text(const Parameter& parameter, const TraceArgument& argument) {
  using Kind = Parameter::Kind;
  if (!argument.bits) return parameter.role == Parameter::Role::input ? "{...}" : "?";
  const std::uint64_t bits = *argument.bits;
  switch (parameter.kind) {
    case Kind::integer: return std::to_string(static_cast<std::int64_t>(bits));
    case Kind::natural: return std::to_string(bits);
    case Kind::real: return real_digits(bits, parameter.size);
    case Kind::text:
      return bits == 0 ? "NULL" : '"' + escaped(argument.text) + (argument.truncated ? "\"..." : "\"");
    default: return bits == 0 ? "NULL" : text::hex(bits);
  }
}

std::string arguments_text(const TraceRecord& record) {
  const std::span<const Parameter> parameters = info(record.entry).parameters;
  std::string result;
  for (std::size_t index = 0; index < std::min(parameters.size(), record.arguments.size()); ++index) {
    const Parameter& parameter = parameters[index];
    const std::string value = value_text(parameter, record.arguments[index]);
    const bool is_input = parameter.role == Parameter::Role::input;
    result.append(index == 0 ? "" : ", ").append(parameter.name).append("=");
    result += is_input ? value : '[' + value + ']';
    if (is_input && !record.kernel.empty() &&
        (parameter.type == "CUfunction" || parameter.type == "CUkernel")) {
      result += '<' + escaped(record.kernel) + '>';
    }
  }
  return result;
}

}  // namespace

std::string to_string(const TraceRecord& record) {
  std::string line = std::to_string(record.sequence) + " [" + std::to_string(record.thread) + "] ";
  line.append(info(record.entry).name).append("(").append(arguments_text(record)).append(") = ");
  const detail::Api api = detail::api_of(record.entry);
  line += record.result == CUDA_SUCCESS ? "0" : describe(api, record.result);
  if (record.injected != CUDA_SUCCESS) {
    line += record.injected == record.result ? " (injected)"
                                             : " (deferred " + describe(api, record.injected) + ')';
  }
  if (const std::string site = site_name(record.site); !site.empty()) line += " at " + escaped(site);
  return line;
}

std::ostream& operator<<(std::ostream& stream, const TraceRecord& record) {
  return stream << to_string(record);
}

}  // namespace misfire
