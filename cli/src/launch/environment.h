// The variables that a child gets.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace misfire::cli {

/// It starts as the command's own.
class Environment {
 public:
  Environment();

  void set(std::string_view name, std::string_view value);
  /// For a list whose items are parted by colons.
  void prepend(std::string_view name, std::string_view item);

  /// Has the library loaded into every process, after those that the user preloads. The dynamic linker splits
  /// that list at spaces too, so it may have to name the link of the same name in `folder`, or leave it to be
  /// found there by LD_LIBRARY_PATH.
  void preload(const std::filesystem::path& library, const std::filesystem::path& folder);

  /// As NAME=value.
  [[nodiscard]] const std::vector<std::string>& variables() const noexcept { return variables_; }

 private:
  [[nodiscard]] std::string value_of(std::string_view name) const;

  std::vector<std::string> variables_;
};

}  // namespace misfire::cli
