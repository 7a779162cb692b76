// Shows how far a sweep has got.
#pragma once

#include <chrono>
#include <cstddef>

namespace misfire::cli {

/// On a terminal it is one line, which goes away again. In a log it is a line now and then. Not thread-safe.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void show(std::size_t done, std::size_t total);

 private:
  using Clock = std::chrono::steady_clock;

  bool is_on_terminal_;
  /// When the first run ended, so that the clean runs do not count towards the pace.
  Clock::time_point start_;
  Clock::time_point last_shown_ = Clock::now();
};

}  // namespace misfire::cli
