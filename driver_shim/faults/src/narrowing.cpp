#include "narrowing.h"

#include <misfire/detail/demangle.h>
#include <misfire/detail/glob.h>
#include <misfire/detail/this_process.h>

#include <algorithm>

namespace misfire {
namespace {

/// "void codec::lift<int>(int*)" gives "codec::lift".
std::string without_signature(std::string_view declaration) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  std::string name;
  int depth = 0;
  for (std::size_t index = 0; index < declaration.size(); ++index) {
    const char c = declaration[index];
    if (declaration.substr(index).starts_with(kAnonymous)) {
      index += kAnonymous.size() - 1;
    } else if (c == '<' || c == '>') {
      depth += c == '<' ? 1 : -1;
    } else if (depth == 0) {
      if (c == '(' || c == '[') break;
      name += c;
      if (c == ' ') name.clear();
    }
  }
  return name;
}

/// The whole of `name`, and what follows each separator in it.
void add_suffixes(std::vector<std::string>& names, std::string_view name, std::string_view separator) {
  while (!name.empty()) {
    names.emplace_back(name);
    const std::size_t found = name.find(separator);
    if (found == std::string_view::npos) return;
    name.remove_prefix(found + separator.size());
  }
}

void add_function_names(std::vector<std::string>& names, const std::string& symbol) {
  if (symbol.empty()) return;
  names.push_back(symbol);
  const std::optional<std::string> declaration = text::demangle(symbol);
  if (!declaration) return;
  names.push_back(*declaration);
  add_suffixes(names, without_signature(*declaration), "::");
}

bool matches_any(std::string_view pattern, const std::vector<std::string>& names) {
  const text::Glob glob{pattern};
  return std::ranges::any_of(names, [&](const std::string& name) { return glob.matches(name); });
}

void add_position_names(std::vector<std::string>& names, const std::string& file, unsigned line) {
  add_suffixes(names, file, "/");
  if (line != 0) add_suffixes(names, file + ':' + std::to_string(line), "/");
}

bool matches_frame(const std::string& pattern, const detail::Frame& frame) {
  std::vector<std::string> names{frame.name};
  add_function_names(names, frame.function);
  if (frame.line == 0) {
    names.push_back(frame.name.substr(0, frame.name.rfind('+')));
    return matches_any(pattern, names);
  }
  add_position_names(names, frame.path, frame.line);
  // GCC gives a template's arguments with its name, and Clang does not. Neither gives a class or a namespace.
  const std::string& function = names.emplace_back(frame.function.substr(0, frame.function.find('<')));
  const std::size_t scope = pattern.rfind("::");
  return matches_any(pattern, names) ||
         (scope != std::string::npos && !function.empty() && pattern.substr(scope + 2) == function);
}

bool matches_source(const std::string& pattern, const detail::Frame& frame) {
  std::vector<std::string> names;
  for (const detail::SourcePlace& place : flattened(place_of(frame))) {
    add_position_names(names, place.file, place.line);
    add_suffixes(names, place.function, "::");
    add_suffixes(names, without_signature(place.function), "::");
  }
  return matches_any(pattern, names);
}

bool matches_stack(const std::string& pattern, const detail::CallStack& stack) {
  if (pattern == stack.id) return true;
  std::vector<const detail::Frame*> frames = stack.frames;
  if (stack.via != nullptr) frames.push_back(stack.via);
  if (std::ranges::any_of(frames, [&](const auto* frame) { return matches_frame(pattern, *frame); }))
    return true;
  // Reading debug information takes long, and cannot help these two.
  if (pattern.find("+0x") != std::string::npos ||
      (pattern.starts_with(detail::kStackIdPrefix) && pattern.size() == stack.id.size())) {
    return false;
  }
  return std::ranges::any_of(frames, [&](const auto* frame) { return matches_source(pattern, *frame); });
}

bool is_this_process(const std::string& pattern) {
  const auto find = detail::find_process_names.load();
  const detail::ProcessNames names = find != nullptr ? find() : detail::ProcessNames{};
  return matches_any(pattern, {names.number, names.name});
}

}  // namespace

void CallFacts::set_kernel(const std::string& symbol) { add_function_names(kernel_names, symbol); }

bool SiteMatcher::matches(const detail::CallStack& stack, const std::string& pattern) {
  const auto [answer, is_new] = answers_[&stack].try_emplace(pattern);
  if (is_new) answer->second = matches_stack(pattern, stack);
  return answer->second;
}

bool CallFacts::satisfy(const Rule::Terms& terms, SiteMatcher& sites) const {
  if (terms.min_bytes && (!bytes || *bytes < *terms.min_bytes)) return false;
  if (!terms.kernel.empty() && !matches_any(terms.kernel, kernel_names)) return false;
  if (!terms.process.empty() && !is_this_process(terms.process)) return false;
  return terms.site.empty() || (stack != nullptr && sites.matches(*stack, terms.site));
}

}  // namespace misfire
