// What a sweep compares between runs.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace misfire::cli {

/// Of a stream of bytes. Where the start of it names the run's own folder, it counts as naming any run's.
class Digest {
 public:
  static constexpr std::size_t kCapturedBytes = std::size_t{16} << 20;

  void add(std::string_view bytes);
  [[nodiscard]] std::string finish(std::string_view own_folder) const;
  /// The whole stream, unless it is binary or longer than what is captured.
  [[nodiscard]] std::optional<std::string> text(std::string_view own_folder) const;

 private:
  std::string captured_;
  std::optional<std::uint64_t> hash_of_rest_;
};

/// Keeps the last few lines.
class Tail {
 public:
  void add(std::string_view bytes);
  [[nodiscard]] std::string text() const;

 private:
  std::string kept_;
};

/// The files and folders that the user names, through one run. Nothing here changes or removes them.
class ComparedFiles {
 public:
  /// To be made before the run starts.
  ComparedFiles(const std::vector<std::string>& names, std::string own_folder);

  /// Leaves out what the run did not write.
  void add_digests(std::map<std::string, std::string>& outputs) const;

 private:
  using Times = std::map<std::filesystem::path, std::filesystem::file_time_type>;

  std::string own_folder_;
  /// What was there before, by the name that the user gave.
  std::map<std::string, Times> before_;
};

}  // namespace misfire::cli
