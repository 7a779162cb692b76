// A private folder that goes with all that is in it.
#pragma once

#include "base/failure.h"

#include <cstdlib>
#include <cstring>
#include <filesystem>

namespace misfire::cli {

/// Gives the path of a new folder, in TMPDIR by default. Throws `Failure`.
[[nodiscard]] inline std::filesystem::path make_folder(std::filesystem::path parent = {}) {
  if (const char* chosen = std::getenv("TMPDIR"); parent.empty())
    parent = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  std::string path = std::filesystem::absolute(parent) / "misfire-XXXXXX";
  if (mkdtemp(path.data()) == nullptr)
    throw Failure{"cannot make a folder in " + parent.string() + ": " + std::strerror(errno)};
  return path;
}

class TemporaryFolder {
 public:
  explicit TemporaryFolder(const std::filesystem::path& parent = {}) : path_{make_folder(parent)} {}
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::filesystem::path& path() const noexcept { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace misfire::cli
