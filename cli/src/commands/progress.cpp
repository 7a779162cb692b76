#include "commands/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>

namespace misfire::cli {

Progress::Progress() : is_on_terminal_{isatty(STDERR_FILENO) != 0} {}

Progress::~Progress() {
  if (is_on_terminal_) std::fputs("\r\033[K", stderr);
}

void Progress::show(std::size_t done, std::size_t total) {
  using namespace std::chrono_literals;
  const Clock::time_point now = Clock::now();
  if (done == 1) start_ = now;
  if (now - last_shown_ < (is_on_terminal_ ? 100ms : 10s)) return;
  last_shown_ = now;

  std::string line = fmt::format("misfire: {} of {} runs", done, total);
  if (done > 1) {
    const double each = std::chrono::duration<double>{now - start_}.count() / static_cast<double>(done - 1);
    const auto left = std::llround(each * static_cast<double>(total - done));
    line += fmt::format(", about {}:{:02} left", left / 60, left % 60);
  }
  std::fputs((is_on_terminal_ ? "\r" + line + "\033[K" : line + "\n").c_str(), stderr);
}

}  // namespace misfire::cli
