#include "launch/interruption.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace misfire::cli {
namespace {

std::atomic<int> first_signal{0};
std::atomic<bool> has_been_terminated{false};
std::atomic<pid_t> signal_target{0};

void on_signal(int number, siginfo_t* details, void* /*context*/) {
  int none = 0;
  first_signal.compare_exchange_strong(none, number);
  if (number != SIGINT) has_been_terminated = true;
  // A terminal signals the whole foreground group.
  if (const pid_t target = signal_target; target != 0 && details->si_code != SI_KERNEL) kill(target, number);
}

/// 0 if the folder is not a process's.
pid_t parent_of(const std::filesystem::path& folder) {
  std::string status;
  std::getline(std::ifstream{folder / "stat"}, status, '\0');
  // The name, which may hold anything, ends at the last parenthesis.
  std::istringstream fields{status.substr(status.rfind(')') + 1)};
  char state = 0;
  pid_t parent = 0;
  fields >> state >> parent;
  return parent;
}

}  // namespace

void reserve_standard_descriptors() noexcept {
  for (const int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // The lowest free number is this one. Neither reading nor writing works on a path alone.
    if (fcntl(number, F_GETFD) < 0) open("/dev/null", O_PATH | O_CLOEXEC);
  }
}

void survive_closed_pipes() noexcept {
  // A program would inherit an ignored signal, and does not inherit a handler.
  if (std::signal(SIGPIPE, [](int /*number*/) {}) == SIG_IGN) std::signal(SIGPIPE, SIG_IGN);
}

void take_charge_of_children() {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  // An ignored SIGCHLD is inherited, and would throw the exit statuses away.
  std::signal(SIGCHLD, SIG_DFL);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    sigaction(number, nullptr, &action);
    if (number == SIGHUP && action.sa_handler == SIG_IGN) continue;  // as under nohup
    action.sa_sigaction = on_signal;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    sigaction(number, &action, nullptr);
  }
}

int interruption() noexcept { return first_signal; }

bool is_terminated() noexcept { return has_been_terminated; }

void forward_signals_to(pid_t process) noexcept { signal_target = process; }

void end_descendants() noexcept {
  // Each child that dies hands its own children over.
  while (waitpid(-1, nullptr, WNOHANG) >= 0) {
    bool has_found_one = false;
    std::error_code error;
    for (std::filesystem::directory_iterator entry{"/proc", error}; entry != decltype(entry){};
         entry.increment(error)) {
      const auto process = static_cast<pid_t>(std::strtol(entry->path().filename().c_str(), nullptr, 10));
      if (process <= 0 || parent_of(entry->path()) != getpid() || kill(process, SIGKILL) != 0) continue;
      waitpid(process, nullptr, 0);
      has_found_one = true;
    }
    if (!has_found_one) return;
  }
}

}  // namespace misfire::cli
