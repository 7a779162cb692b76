#include "launch/child.h"

#include "base/descriptor.h"
#include "base/failure.h"
#include "launch/interruption.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

namespace misfire::cli {
namespace {

using Clock = std::chrono::steady_clock;

/// How long a program has to end by itself, once the command has been terminated.
constexpr std::chrono::seconds kGrace{3};

[[noreturn]] void fail_to(const std::string& what, int error = errno, int status = Failure::kOwn) {
  throw Failure{"cannot " + what + ": " + std::strerror(error), status};
}

struct Pipe {
  Pipe() {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) fail_to("make a pipe");
    reader = Descriptor{ends[0]};
    writer = Descriptor{ends[1]};
    struct stat facts {};
    fstat(ends[0], &facts);
    inode = facts.st_ino;
  }

  Descriptor reader;
  Descriptor writer;
  ino_t inode = 0;
};

class Running {
 public:
  explicit Running(const Child& child) : child_{child} {
    if (is_apart()) pipes_.resize(2);
    child.fork ? void(process_ = child.fork(pipes_[0].writer.get(), pipes_[1].writer.get())) : start();
    for (Pipe& pipe : pipes_) {
      pipe.writer = Descriptor{};
      fcntl(pipe.reader.get(), F_SETFL, O_NONBLOCK);
    }
  }

  Exit wait() {
    if (process_ < 0) return {Exit::Kind::exited, Failure::kOwn};
    // An old kernel has no descriptors for processes, and then the wait is short.
    const Descriptor handle{static_cast<int>(syscall(SYS_pidfd_open, process_, 0))};
    const int nap = handle ? 50 : 2;
    const Clock::time_point start = Clock::now();
    Clock::time_point last_moment = Clock::time_point::max();
    bool has_timed_out = false;
    if (!is_apart()) forward_signals_to(process_);
    while (!has_ended()) {
      has_timed_out = child_.timeout && Clock::now() - start >= *child_.timeout;
      if (is_terminated()) last_moment = std::min(last_moment, Clock::now() + kGrace);
      if (has_timed_out || (is_apart() && interruption() != 0) || Clock::now() >= last_moment) break;
      std::vector<pollfd> watched{{child_.channel[0], POLLIN}, {handle.get(), POLLIN}};
      for (const Pipe& pipe : pipes_) watched.push_back({pipe.reader.get(), POLLIN});
      poll(watched.data(), watched.size(), nap);
      read_pipes();
      if ((watched[0].revents & POLLIN) != 0)
        return {.stopped = StoppedProcess{process_, {pipes_[0].inode, pipes_[1].inode}, known_bytes_}};
    }
    forward_signals_to(0);
    read_pipes();
    const bool has_written = child_.watches_writes && has_written_elsewhere(process_, known_bytes_);

    // It has not been waited for yet, so its number is still its own.
    kill(process_, SIGKILL);
    if (is_apart()) kill(-process_, SIGKILL);
    int status = 0;
    waitpid(process_, &status, 0);
    while (is_apart() && waitpid(-process_, nullptr, 0) > 0) {
    }
    read_pipes();
    if (has_timed_out) return {Exit::Kind::timed_out};
    return WIFSIGNALED(status) ? Exit{Exit::Kind::signalled, WTERMSIG(status)}
                               : Exit{Exit::Kind::exited, WEXITSTATUS(status), std::nullopt, has_written};
  }

 private:
  [[nodiscard]] bool is_apart() const noexcept { return child_.on_output != nullptr; }

  void start() {
    const std::vector<char*> arguments = pointers_to(child_.command);
    const std::vector<char*> environment = pointers_to(child_.environment);
    const Descriptor input{child_.input_file.empty() ? -1
                                                     : open(child_.input_file.c_str(), O_RDONLY | O_CLOEXEC)};
    if (!child_.input_file.empty() && !input) fail_to("read " + child_.input_file);
    const int error = spawn(arguments, environment, input);
    if (process_ < 0) fail_to("start a process", error);
    if (error == 0) return;
    waitpid(process_, nullptr, 0);
    fail_to("run " + child_.command.front(), error,
            error == ENOENT ? Failure::kNotFound : Failure::kCannotStart);
  }

  /// Gives the cause of a failure, or 0. posix_spawn cannot have a child die with its parent, and copying
  /// this process with fork would be a tenth of a short run.
  int spawn(const std::vector<char*>& arguments, const std::vector<char*>& environment,
            const Descriptor& input) noexcept {
    volatile int error = 0;
    const pid_t process = vfork();  // NOLINT(bugprone-unsafe-functions): see above
    if (process == 0) {
      prepare_child(input);
      execvpe(arguments.front(), arguments.data(), environment.data());
      error = errno;
      _exit(Failure::kCannotStart);
    }
    process_ = process;
    return process < 0 ? errno : error;
  }

  /// The child has this process's memory until it execs, so this makes only system calls.
  void prepare_child(const Descriptor& input) const noexcept {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (input) dup2(input.get(), STDIN_FILENO);
    if (!is_apart()) return;
    setsid();
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    dup2(pipes_[0].writer.get(), STDOUT_FILENO);
    dup2(pipes_[1].writer.get(), STDERR_FILENO);
    if (child_.channel[1] >= 0) dup2(child_.channel[1], detail::kChannelDescriptor);
  }

  [[nodiscard]] bool has_ended() const noexcept {
    siginfo_t details{};
    return waitid(P_PID, static_cast<id_t>(process_), &details, WEXITED | WNOHANG | WNOWAIT) != 0 ||
           details.si_pid != 0;
  }

  /// No more than a pipe can hold, so that endless output does not hold off the time-out.
  void read_pipes() {
    constexpr int kMostReads = 16;
    char buffer[64 << 10];
    for (std::size_t index = 0; index < pipes_.size(); ++index) {
      Descriptor& reader = pipes_[index].reader;
      for (int reads = 0; reader && reads < kMostReads; ++reads) {
        const ssize_t count = read(reader.get(), buffer, sizeof buffer);
        if (count == 0) reader = Descriptor{};
        if (count <= 0) break;
        known_bytes_ += static_cast<std::uint64_t>(count);
        (index == 0 ? child_.on_output : child_.on_errors)({buffer, static_cast<std::size_t>(count)});
      }
    }
  }

  const Child& child_;
  std::vector<Pipe> pipes_;
  pid_t process_ = 0;
  /// The drop-in writes two bytes to enrol a fresh process.
  std::uint64_t known_bytes_ = child_.fork ? 0 : 2;
};

}  // namespace

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(),
                         [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  return pointers;
}

Exit run_child(const Child& child) { return Running{child}.wait(); }

}  // namespace misfire::cli
