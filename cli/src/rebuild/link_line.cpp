#include "rebuild/link_line.h"

#include "base/failure.h"

#include <algorithm>
#include <filesystem>

namespace misfire::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kArchive = "libcudart_static.a";

/// Joins each -l and -L to its value, and spells their long forms so.
Arguments with_joined_values(const Arguments& arguments) {
  Arguments joined;
  for (const std::string& argument : arguments) {
    if (!joined.empty() && (joined.back() == "-l" || joined.back() == "-L")) {
      joined.back() += argument;
      continue;
    }
    const std::string name = argument.substr(0, argument.find('='));
    const std::string value = argument.substr(std::min(name.size() + 1, argument.size()));
    joined.push_back(name == "--library" ? "-l" + value : name == "--library-path" ? "-L" + value : argument);
  }
  return joined;
}

bool names_archive(const std::string& argument) {
  return argument == "-lcudart_static" || argument == "-l:" + std::string{kArchive} ||
         (!argument.starts_with('-') && fs::path{argument}.filename() == kArchive);
}

/// Empty if no folder has it, which is for the linker to say.
fs::path find_archive(const std::string& named, const Arguments& arguments) {
  std::error_code ignored;
  if (!named.starts_with('-')) return fs::exists(named, ignored) ? named : "";
  for (const std::string& argument : arguments) {
    if (!argument.starts_with("-L")) continue;
    if (fs::path path = fs::path{argument.substr(2)} / kArchive; fs::exists(path, ignored)) return path;
  }
  return {};
}

/// A toolkit from PyPI has no name without a version.
fs::path shared_beside(const fs::path& archive) {
  std::error_code ignored;
  for (const fs::path& folder : {fs::absolute(archive).parent_path(), fs::canonical(archive).parent_path()}) {
    for (const char* name : {"libcudart.so", "libcudart.so.13", "libcudart.so.12"}) {
      if (fs::exists(folder / name, ignored)) return fs::canonical(folder) / name;
    }
  }
  throw Failure{"there is no libcudart.so beside " + archive.string() +
                "; install the toolkit's shared runtime"};
}

}  // namespace

std::optional<Arguments> with_shared_cudart(const Arguments& arguments) {
  const Arguments given = with_joined_values(arguments);
  const auto has = [&](const char* option) { return std::ranges::find(given, option) != given.end(); };
  // A partial link makes an object, which can depend on no library.
  if (std::ranges::none_of(given, names_archive) || has("-r") || has("--relocatable")) return std::nullopt;
  if (has("-static") && !has("-shared") && !has("-dynamic-linker") && !has("--dynamic-linker"))
    throw Failure{"a program that is linked with -static cannot load a CUDA driver, real or fake"};

  Arguments changed;
  for (const std::string& argument : given) {
    const fs::path archive = names_archive(argument) ? find_archive(argument, given) : fs::path{};
    if (archive.empty()) {
      changed.push_back(argument);
      continue;
    }
    const fs::path shared = shared_beside(archive);
    // The build may have asked for static libraries at this point.
    changed.insert(changed.end(),
                   {"--push-state", "-Bdynamic", shared, "--pop-state", "-rpath", shared.parent_path()});
  }
  return changed != given ? std::optional{changed} : std::nullopt;
}

}  // namespace misfire::cli
