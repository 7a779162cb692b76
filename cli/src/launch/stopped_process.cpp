#include "launch/stopped_process.h"

#include <fcntl.h>
#include <misfire/detail/journal_format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace misfire::cli {
namespace {

namespace fs = std::filesystem;
using detail::ForkRequest;

fs::path folder_of(pid_t process) { return "/proc/" + std::to_string(process); }

/// The number after a label such as "Threads:".
std::optional<std::uint64_t> number_in(const fs::path& path, std::string_view label, int base = 10) {
  std::ifstream file{path};
  for (std::string word; file >> word;) {
    if (word == label && file >> word) return std::stoull(word, nullptr, base);
  }
  return std::nullopt;
}

/// Whether it has a mapping, besides its journal, through which forks would see each other's writes.
bool has_shared_memory(pid_t process) {
  std::ifstream maps{folder_of(process) / "maps"};
  for (std::string line; std::getline(maps, line);) {
    const std::string_view access = std::string_view{line}.substr(line.find(' ') + 1, 4);
    const std::string file = line.substr(std::min(line.find('/'), line.size()));
    if (access[1] == 'w' && access[3] == 's' &&
        !fs::path{file}.filename().string().starts_with(detail::kJournalPrefix))
      return true;
  }
  return false;
}

/// Whether it came from whatever started the command, as a job server's pipe does. Fresh runs share it too.
bool is_inherited(int descriptor, const struct stat& file) noexcept {
  struct stat own {};
  return descriptor > STDERR_FILENO && fcntl(descriptor, F_GETFD) == 0 && fstat(descriptor, &own) == 0 &&
         own.st_dev == file.st_dev && own.st_ino == file.st_ino;
}

/// Nothing for one that forks can share.
tl::expected<std::optional<ForkRequest::Source>, std::string> source_for(const StoppedProcess& process,
                                                                         const fs::path& link) {
  std::error_code ignored;
  const std::string name = fs::read_symlink(link, ignored);
  struct stat file {};
  stat(link.c_str(), &file);
  if (S_ISFIFO(file.st_mode) && file.st_ino == process.pipes[0]) return ForkRequest::Source::output;
  if (S_ISFIFO(file.st_mode) && file.st_ino == process.pipes[1]) return ForkRequest::Source::errors;
  if (is_inherited(std::stoi(link.filename()), file)) return std::nullopt;
  if (name == "/dev/null" || name == "/dev/zero" || name == "/dev/urandom" || name == "/dev/random")
    return std::nullopt;
  if (!S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode))
    return tl::unexpected<std::string>{"has a pipe, a socket or a device open"};
  const auto flags = number_in(folder_of(process.id) / "fdinfo" / link.filename(), "flags:", 8);
  if ((flags.value_or(O_RDWR) & O_ACCMODE) != O_RDONLY)
    return tl::unexpected<std::string>{"has a file open for writing"};
  return ForkRequest::Source::same_file;
}

}  // namespace

bool has_written_elsewhere(pid_t process, std::uint64_t known_bytes) {
  return number_in(folder_of(process) / "io", "wchar:").value_or(0) > known_bytes;
}

tl::expected<ForkRequest, std::string> plan_fork(const StoppedProcess& process,
                                                 const detail::Arrival& arrival) {
  const auto refuse = [](const std::string& what) { return tl::unexpected{"the program " + what}; };
  // Its forks would be the wrapper's children, whose ends the command cannot see.
  if (arrival.process != process.id) return refuse("is started by another process, which waits for it");
  if (number_in(folder_of(process.id) / "status", "Threads:") != 1U) return refuse("has other threads");
  if (arrival.has_children) return refuse("has children");
  if (arrival.has_timer || std::ifstream{folder_of(process.id) / "timers"}.peek() != EOF)
    return refuse("has a timer running");

  ForkRequest request;
  std::error_code error;
  for (const fs::directory_entry& link : fs::directory_iterator{folder_of(process.id) / "fd", error}) {
    const int descriptor = std::stoi(link.path().filename());
    if (descriptor == detail::kChannelDescriptor) continue;
    const auto source = source_for(process, link.path());
    if (!source) return refuse(source.error());
    if (request.count == std::size(request.replacements)) return refuse("has too many files open");
    if (*source) request.replacements[request.count++] = {descriptor, **source};
  }
  if (error) return refuse("hides its open files");
  if (has_shared_memory(process.id)) return refuse("has shared memory");
  if (has_written_elsewhere(process.id, process.known_bytes)) return refuse("has written to a file");
  return request;
}

}  // namespace misfire::cli
