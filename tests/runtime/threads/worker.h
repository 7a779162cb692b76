#pragma once

#include <misfire/runtime/error.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <functional>
#include <future>
#include <string>
#include <thread>

namespace misfire::test {

/// Takes one step on a thread of its own.
class Worker {
 public:
  explicit Worker(std::function<Status()> step)
      : result_{std::async(std::launch::async, [this, run = std::move(step)] {
          thread_ = gettid();
          return run();
        })} {}

  /// Returns once the thread has ended or is blocked, so that a test can look at what it has not done.
  void settle() const {
    while (thread_ == 0 || is_running()) std::this_thread::yield();
  }

  [[nodiscard]] Status join() { return result_.get(); }

 private:
  [[nodiscard]] bool is_running() const {
    std::ifstream file{"/proc/self/task/" + std::to_string(thread_) + "/stat"};
    std::string line;
    return std::getline(file, line) && line.at(line.rfind(')') + 2) == 'R';
  }

  std::atomic<pid_t> thread_{0};
  std::future<Status> result_;
};

}  // namespace misfire::test
