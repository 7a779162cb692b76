#include "spelling.h"

#include <misfire/detail/units.h>

#include <algorithm>
#include <charconv>
#include <vector>

namespace misfire::spelling {
namespace {

using detail::Api;

/// "CUDA_ERROR_NO_DEVICE", "cudaErrorNoDevice" and "no-device" all give "nodevice".
std::string bare_error_name(std::string_view name) {
  constexpr std::string_view kPrefix = "cudaerror";
  const std::string word = text::replaced(text::keyword(name, '_'), "_", "");
  return word.starts_with(kPrefix) ? word.substr(kPrefix.size()) : word;
}

std::string_view up_to_separator(std::string_view rest) { return rest.substr(0, rest.find_first_of(":#")); }

/// `rest` starts after a backslash.
text::Parsed<char> take_escape(std::string_view& rest) {
  if (rest.starts_with('\\') || rest.starts_with('"')) {
    const char c = rest.front();
    rest.remove_prefix(1);
    return c;
  }
  unsigned char byte = 0;
  if (rest.size() < 3 || rest.front() != 'x' ||
      std::from_chars(rest.data() + 1, rest.data() + 3, byte, 16).ptr != rest.data() + 3) {
    return text::refuse(R"(in double quotes a backslash starts \\, \" or \xHH)");
  }
  rest.remove_prefix(3);
  return static_cast<char>(byte);
}

text::Parsed<std::string> take_quoted(std::string_view& rest) {
  const char quote = rest.front();
  rest.remove_prefix(1);
  std::string value;
  while (!rest.empty()) {
    const char c = rest.front();
    rest.remove_prefix(1);
    if (c == quote) return value;
    const auto next = c == '\\' && quote == '"' ? take_escape(rest) : text::Parsed<char>{c};
    if (!next) return text::refuse(next.error());
    value += *next;
  }
  return text::refuse("the closing quote is missing");
}

text::Parsed<std::string> take_bare(std::string_view& rest, bool is_name) {
  const auto take_part = [&rest] {
    const std::string_view part = up_to_separator(rest);
    rest.remove_prefix(part.size());
    return text::trim(part);
  };
  std::string value{take_part()};
  while (is_name && rest.starts_with(':')) {
    const bool is_scope = rest.starts_with("::");
    if (!is_scope && !text::is_digits(text::trim(up_to_separator(rest.substr(1))))) break;
    const std::string_view colons = rest.substr(0, is_scope ? 2 : 1);
    rest.remove_prefix(colons.size());
    value += colons;
    value += take_part();
  }
  if (value.empty()) return text::refuse("the value is missing");
  if (value.find('=') != std::string::npos) {
    return text::refuse(text::cite(value) + " holds a '='; put one ':' before each key, or quote the value");
  }
  return value;
}

}  // namespace

text::Parsed<std::string> take_value(std::string_view& rest, bool is_name) {
  rest = text::trim(rest);
  auto value = rest.starts_with('"') || rest.starts_with('\'') ? take_quoted(rest) : take_bare(rest, is_name);
  if (!value) return value;
  rest = text::trim(rest);
  if (rest.starts_with('#')) rest = {};
  if (!rest.empty() && !rest.starts_with(':')) {
    return text::refuse("unexpected " + text::cite(rest) + " after the closing quote");
  }
  return value;
}

std::string name_text(std::string_view name) {
  const auto is_plain = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           std::string_view{"_./*?+-"}.find(c) != std::string_view::npos;
  };
  const std::string_view head = name.substr(0, name.find(':'));
  const bool is_bare = !head.empty() && std::ranges::all_of(head, is_plain) &&
                       (head.size() == name.size() || text::is_digits(name.substr(head.size() + 1)));
  return is_bare ? std::string{name} : '"' + text::escape(name, R"(\")") + '"';
}

text::Parsed<CUresult> parse_error(std::string_view written) {
  written = text::trim(written);
  if (written.find_first_of("-0123456789") == 0) {
    const auto number = detail::parse_natural(written);
    if (!number) return text::refuse(number.error());
    // Checked before the cast, since a larger number is not a value of the enumeration.
    if (*number > CUDA_ERROR_UNKNOWN) return text::refuse("error codes end at 999");
    return static_cast<CUresult>(*number);
  }
  const std::string wanted = bare_error_name(written);
  if (wanted == "success") return CUDA_SUCCESS;
  std::vector<std::string> names;
  for (const Api api : {Api::driver, Api::runtime}) {
    for (const ResultName& result : all_results(api)) {
      if (bare_error_name(result.name) == wanted) return result.code;
      names.push_back(short_result_name(api, result.code));
    }
  }
  std::string cited = text::keyword(written, '_');
  for (const std::string_view prefix : {"cuda_error_", "cudaerror"}) {
    if (cited.starts_with(prefix)) cited.erase(0, prefix.size());
  }
  return text::refuse(
      text::unknown("error", cited, std::vector<std::string_view>{names.begin(), names.end()}));
}

std::string error_text(Api api, CUresult code) {
  std::string name = short_result_name(api, code);
  if (name.empty() && api == Api::runtime) name = short_result_name(Api::driver, code);
  return name.empty() ? std::to_string(code) : name;
}

}  // namespace misfire::spelling
