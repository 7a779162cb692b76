#include "launch/outputs.h"

#include "base/descriptor.h"
#include "base/options.h"

#include <fcntl.h>

#include <misfire/detail/text.h>
#include <thread>

namespace misfire::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kTailBytes = 2000;

/// When each file at or under the path was last written.
std::map<fs::path, fs::file_time_type> times_under(const fs::path& path) {
  std::map<fs::path, fs::file_time_type> times;
  std::error_code error;
  const auto add = [&](const fs::path& file) {
    if (fs::is_regular_file(file, error)) times[file] = fs::last_write_time(file, error);
  };
  add(path);
  for (fs::recursive_directory_iterator entry{path, error}; entry != decltype(entry){};
       entry.increment(error))
    add(entry->path());
  return times;
}

}  // namespace

void Digest::add(std::string_view bytes) {
  const std::string_view start = bytes.substr(0, kCapturedBytes - captured_.size());
  captured_ += start;
  if (start.size() < bytes.size())
    hash_of_rest_ = misfire::text::stable_hash(bytes.substr(start.size()),
                                               hash_of_rest_.value_or(misfire::text::stable_hash({})));
}

std::string Digest::finish(std::string_view own_folder) const {
  return std::to_string(
             std::hash<std::string>{}(misfire::text::replaced(captured_, own_folder, kOwnFolder))) +
         "-" + std::to_string(hash_of_rest_.value_or(0));
}

std::optional<std::string> Digest::text(std::string_view own_folder) const {
  if (hash_of_rest_ || captured_.find('\0') != std::string::npos) return std::nullopt;
  return misfire::text::replaced(captured_, own_folder, kOwnFolder);
}

void Tail::add(std::string_view bytes) {
  kept_ += bytes;
  if (kept_.size() > 2 * kTailBytes) kept_.erase(0, kept_.size() - kTailBytes - 1);
}

std::string Tail::text() const {
  if (kept_.size() <= kTailBytes) return kept_;
  const std::string end = kept_.substr(kept_.size() - kTailBytes);
  const std::size_t line = end.find('\n') + 1;
  return line == end.size() ? end : end.substr(line);
}

ComparedFiles::ComparedFiles(const std::vector<std::string>& names, std::string own_folder)
    : own_folder_{std::move(own_folder)} {
  bool has_old_files = false;
  for (const std::string& name : names) {
    before_[name] = times_under(text::replaced(name, kOwnFolder, own_folder_));
    has_old_files |= !before_[name].empty();
  }
  // File times move in ticks, and a new write has to get a new one.
  if (has_old_files) std::this_thread::sleep_for(std::chrono::milliseconds{11});
}

void ComparedFiles::add_digests(std::map<std::string, std::string>& outputs) const {
  for (const auto& [name, before] : before_) {
    for (const auto& [path, time] : times_under(text::replaced(name, kOwnFolder, own_folder_))) {
      if (const auto old = before.find(path); old != before.end() && old->second == time) continue;
      Digest digest;
      const Descriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC)};
      const bool is_read = file && file.read_all([&](std::string_view piece) { digest.add(piece); });
      outputs[name] += text::replaced(path.string(), own_folder_, kOwnFolder) + "=" +
                       (is_read ? digest.finish(own_folder_) : "unreadable") + "\n";
    }
  }
}

}  // namespace misfire::cli
