#include "narrowing.h"

#include <misfire/detail/demangle.h>
#include <misfire/detail/glob.h>
#include <misfire/site.h>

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

}  // namespace

void CallFacts::set_kernel(const std::string& symbol) { add_function_names(kernel_names, symbol); }

SiteNames::SiteNames(const CallSite& site) {
  if (site.file != nullptr) {
    add_suffixes(names_, site.file, "/");
    add_suffixes(names_, std::string{site.file} + ':' + std::to_string(site.line), "/");
  } else if (const std::string name = site_name(site); !name.empty()) {
    names_.push_back(name);
    names_.push_back(name.substr(0, name.rfind('+')));
  }
  add_function_names(names_, site_function(site));
  if (site.function != nullptr) {
    // GCC gives a template's arguments with its name, and Clang does not.
    const std::string_view function = site.function;
    unscoped_function_ = function.substr(0, function.find('<'));
    names_.push_back(unscoped_function_);
  }
}

bool SiteNames::match(std::string_view pattern) const {
  if (matches_any(pattern, names_)) return true;
  const std::size_t scope = pattern.rfind("::");
  return scope != std::string_view::npos && !unscoped_function_.empty() &&
         pattern.substr(scope + 2) == unscoped_function_;
}

bool CallFacts::satisfy(const Rule::Terms& terms) const {
  if (terms.min_bytes && (!bytes || *bytes < *terms.min_bytes)) return false;
  if (!terms.kernel.empty() && !matches_any(terms.kernel, kernel_names)) return false;
  return terms.site.empty() || (site && site->match(terms.site));
}

}  // namespace misfire
