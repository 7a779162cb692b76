#include "base/files.h"

#include "base/descriptor.h"
#include "base/failure.h"

#include <fcntl.h>
#include <misfire/detail/units.h>
#include <misfire/detail/utf8.h>
#include <sys/stat.h>

#include <cstring>
#include <filesystem>

namespace misfire::cli {
namespace {

[[noreturn]] void fail_on(const char* action, const std::string& path, int error = errno) {
  throw Failure{std::string{"cannot "} + action + " " + path + ": " + std::strerror(error)};
}

/// The file that takes the place of another, which is removed unless that happens.
class Replacement {
 public:
  explicit Replacement(const std::string& path) : path_{path} {
    std::error_code ignored;
    target_ = std::filesystem::weakly_canonical(path, ignored);
    if (target_.empty()) target_ = path;
    if (std::filesystem::is_directory(target_, ignored) || !target_.has_filename())
      fail_on("write", path, EISDIR);
    if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) fail_on("write", path);
    temporary_ = target_.parent_path() / ".misfire-XXXXXX";
    file_ = Descriptor{mkostemp(temporary_.data(), O_CLOEXEC)};
    if (!file_) fail_on("write", path);
  }
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement() { unlink(temporary_.c_str()); }

  void commit(std::string_view text) const {
    const mode_t mask = umask(0);
    umask(mask);
    struct stat old {};
    const mode_t mode = stat(target_.c_str(), &old) == 0 ? old.st_mode & 0777 : 0666 & ~mask;
    if (!file_.write_all(text) || fchmod(file_.get(), mode) != 0 || fsync(file_.get()) != 0 ||
        rename(temporary_.c_str(), target_.c_str()) != 0) {
      fail_on("write", path_);
    }
  }

 private:
  std::string path_;
  std::filesystem::path target_;
  std::string temporary_;
  Descriptor file_;
};

bool is_special(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_other(path, ignored);
}

}  // namespace

std::string read_file(const std::string& path, std::size_t most_bytes) {
  const Descriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  if (!file) fail_on("read", path);
  std::string text;
  const bool is_read = file.read_all([&](std::string_view piece) {
    if (text.size() + piece.size() > most_bytes)
      throw Failure{path + " is over the limit of " + detail::size_text(most_bytes)};
    text += piece;
  });
  if (!is_read) fail_on("read", path);
  if (text::is_utf16(text)) throw Failure{path + " is UTF-16; save it as UTF-8"};
  text.erase(0, text.size() - text::without_byte_order_mark(text).size());
  return text;
}

void check_writable(const std::string& path) {
  if (!is_special(path)) {
    const Replacement trial{path};
  } else if (access(path.c_str(), W_OK) != 0) {
    fail_on("write", path);
  }
}

void write_file(const std::string& path, std::string_view text) {
  if (!is_special(path)) return Replacement{path}.commit(text);
  const Descriptor file{open(path.c_str(), O_WRONLY | O_CLOEXEC)};
  if (!file || !file.write_all(text)) fail_on("write", path);
}

}  // namespace misfire::cli
