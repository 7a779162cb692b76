#include "rebuild/response_files.h"

#include "base/files.h"

#include <misfire/detail/text.h>

#include <cctype>
#include <filesystem>
#include <utility>

namespace misfire::cli {
namespace {

void expand(const Arguments& arguments, Arguments& expanded, int depth) {
  constexpr int kDeepest = 8;
  for (const std::string& argument : arguments) {
    const Arguments inner =
        argument.starts_with('@') && depth < kDeepest ? arguments_in_file(argument.substr(1)) : Arguments{};
    inner.empty() ? expanded.push_back(argument) : expand(inner, expanded, depth + 1);
  }
}

}  // namespace

Arguments split_arguments(std::string_view text) {
  Arguments arguments;
  bool is_in_word = false;
  char quote = '\0';
  for (std::size_t index = 0; index < text.size(); ++index) {
    const char c = text[index];
    if (quote == '\0' && std::isspace(static_cast<unsigned char>(c)) != 0) {
      is_in_word = false;
      continue;
    }
    if (!std::exchange(is_in_word, true)) arguments.emplace_back();
    if (c == '\\' && index + 1 < text.size()) {
      arguments.back() += text[++index];
    } else if (quote == '\0' ? c == '"' || c == '\'' : c == quote) {
      quote = quote == '\0' ? c : '\0';
    } else {
      arguments.back() += c;
    }
  }
  return arguments;
}

std::string joined_arguments(const Arguments& arguments) {
  std::string text;
  for (const std::string& argument : arguments)
    text += '"' + text::replaced(text::replaced(argument, "\\", "\\\\"), "\"", "\\\"") + "\"\n";
  return text;
}

Arguments arguments_in_file(const std::string& path) {
  constexpr std::size_t kMostBytes = std::size_t{256} << 20;
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) ? split_arguments(read_file(path, kMostBytes))
                                                         : Arguments{};
}

Arguments with_response_files(const Arguments& arguments) {
  Arguments expanded;
  expand(arguments, expanded, 0);
  return expanded;
}

}  // namespace misfire::cli
