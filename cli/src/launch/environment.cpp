#include "launch/environment.h"

#include <unistd.h>

#include <algorithm>

namespace misfire::cli {
namespace {

auto is_named(std::string_view name) {
  return [name](std::string_view variable) { return variable.substr(0, variable.find('=')) == name; };
}

std::string list_of(std::string_view first, std::string_view second) {
  return std::string{first}.append(first.empty() || second.empty() ? "" : ":").append(second);
}

}  // namespace

Environment::Environment() {
  for (char** variable = environ; *variable != nullptr; ++variable) variables_.emplace_back(*variable);
}

std::string Environment::value_of(std::string_view name) const {
  const auto found = std::ranges::find_if(variables_, is_named(name));
  return found == variables_.end() ? "" : found->substr(std::min(name.size() + 1, found->size()));
}

void Environment::set(std::string_view name, std::string_view value) {
  std::erase_if(variables_, is_named(name));
  variables_.push_back(std::string{name}.append("=").append(value));
}

void Environment::prepend(std::string_view name, std::string_view item) {
  set(name, list_of(item, value_of(name)));
}

void Environment::preload(const std::filesystem::path& library, const std::filesystem::path& folder) {
  const auto is_one_word = [](const std::string& path) {
    return path.find_first_of(" :$") == std::string::npos;
  };
  std::filesystem::path path = is_one_word(library) ? library : folder / library.filename();
  if (!is_one_word(path)) {
    prepend("LD_LIBRARY_PATH", folder.string());
    path = library.filename();
  }
  set("LD_PRELOAD", list_of(value_of("LD_PRELOAD"), path.string()));
  // AddressSanitizer refuses to start behind another library, in case that has a malloc. These have none.
  constexpr std::string_view kAllowed = "verify_asan_link_order=0";
  if (!value_of("ASAN_OPTIONS").starts_with(kAllowed)) prepend("ASAN_OPTIONS", kAllowed);
}

}  // namespace misfire::cli
