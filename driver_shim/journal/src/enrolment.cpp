// How the processes of a run get their numbers and names.
#include <fcntl.h>
#include <misfire/detail/journal_writer.h>
#include <misfire/detail/text.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace misfire::detail {
namespace {

/// Counts from 1, across processes: each appends a byte to the file. Gives 0 if that fails.
off_t draw_number(const std::string& path) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  if (file < 0) return 0;
  const off_t number = write(file, "", 1) == 1 ? lseek(file, 0, SEEK_CUR) : 0;
  close(file);
  return number;
}

/// Such as "render-3fa9c1": the program, and a hash of its arguments.
std::string command_name() {
  std::string line;
  std::ifstream file{"/proc/self/cmdline"};
  for (std::string word; std::getline(file, word, '\0');) {
    line.append(line.empty() ? text::file_name_in(word) : word).push_back('\n');
  }
  if (const char* own = std::getenv(kOwnFolderVariable); own != nullptr && *own != '\0')
    line = text::replaced(line, own, "");
  std::string name = line.substr(0, std::min<std::size_t>(line.find('\n'), 32));
  std::ranges::replace_if(
      name,
      [](char c) { return c <= ' ' || std::string_view{"*?:#'\"\\/"}.find(c) != std::string_view::npos; },
      '_');
  return name + '-' + text::hex_digits(text::stable_hash(line + '\n') >> 40, 6);
}

}  // namespace

ProcessNames enrol_process(const std::string& folder) {
  if (folder.empty()) return {};
  std::string name = command_name();
  const off_t number = draw_number(folder + "/count");
  const off_t among_twins = draw_number(folder + "/count-" + name);
  if (number == 0 || among_twins == 0) unlink((folder + "/" + kWholeRecordFile).c_str());
  if (among_twins > 1) name += '-' + std::to_string(among_twins);
  return {std::to_string(number), std::move(name)};
}

}  // namespace misfire::detail
