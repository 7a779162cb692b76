// Runs sequences in a child process, which is replaced when its driver crashes or stops working.
#pragma once

#include "sequence.h"
#include "transcript.h"

#include <sys/types.h>

namespace misfire::sequences {

class Worker {
 public:
  /// `load` runs in the child. This process must not have initialised a real driver.
  explicit Worker(std::function<Driver()> load) : load_{std::move(load)} {}
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() { stop(); }

  /// Throws if the driver cannot be started.
  [[nodiscard]] Answers ask(const Sequence& sequence);

 private:
  void start();
  /// Gives the signal that ended the child.
  int stop() noexcept;

  std::function<Driver()> load_;
  pid_t child_ = -1;
  int socket_ = -1;
};

}  // namespace misfire::sequences
