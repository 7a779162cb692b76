#include "snapshot.h"

#include <fcntl.h>
#include <link.h>
#include <misfire/detail/snapshot_channel.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <memory>

namespace misfire::dropin {
namespace {

using detail::ForkRequest;
using detail::kChannelDescriptor;

bool has_children() noexcept {
  siginfo_t ignored{};
  return waitid(P_ALL, 0, &ignored, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/// A fork inherits none.
bool has_timer() noexcept {
  const auto is_running = [](auto which) {
    itimerval timer{};
    return getitimer(which, &timer) == 0 && timerisset(&timer.it_value);
  };
  return is_running(ITIMER_REAL) || is_running(ITIMER_VIRTUAL) || is_running(ITIMER_PROF);
}

/// OpenBLAS, and so NumPy, starts its threads as it is loaded. It ends them before a fork, and starts them
/// again when it needs them.
void end_openblas_threads() noexcept {
  const auto is_openblas = [](dl_phdr_info* object, std::size_t /*size*/, void* /*state*/) {
    // conda loads it through links, such as libcblas.so.3.
    std::error_code ignored;
    const std::string file = std::filesystem::canonical(object->dlpi_name, ignored);
    return file.find("openblas") != std::string::npos ? 1 : 0;
  };
  if (dl_iterate_phdr(is_openblas, nullptr) == 0) return;
  const pid_t child = fork();
  if (child == 0) _exit(0);
  waitpid(child, nullptr, 0);
}

/// Gives the descriptor a file position of its own, which the runs would otherwise share.
int opened_again(int descriptor) {
  const std::string path = "/proc/self/fd/" + std::to_string(descriptor);
  const int copy = open(path.c_str(), fcntl(descriptor, F_GETFL) & ~O_NOFOLLOW);
  lseek(copy, lseek(descriptor, 0, SEEK_CUR), SEEK_SET);
  return copy;
}

/// Makes a fork what a fresh run is to the command.
void become_run(const ForkRequest& request, const std::vector<int>& given) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setsid();
  for (const auto& [descriptor, source] : std::span{request.replacements, request.count}) {
    const bool is_file = source == ForkRequest::Source::same_file;
    const int from = is_file ? opened_again(descriptor) : given[static_cast<std::size_t>(source)];
    // A run that ends here has met no fault, and so is made again as a fresh process.
    if (dup3(from, descriptor, (fcntl(descriptor, F_GETFD) & FD_CLOEXEC) != 0 ? O_CLOEXEC : 0) < 0)
      _exit(125);
    if (is_file) close(from);
  }
  given.size() > 2 ? dup2(given[2], kChannelDescriptor) : close(kChannelDescriptor);
}

}  // namespace

std::string serve_as_snapshot() {
  const int error = errno;
  sigset_t all{};
  sigset_t usual{};
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &usual);
  end_openblas_threads();

  // The program's thread may have a small stack.
  const auto request = std::make_unique<ForkRequest>();
  std::vector<int> given;
  bool is_asked =
      detail::send_message(kChannelDescriptor, detail::Arrival{getpid(), has_children(), has_timer()});
  while (is_asked && detail::receive_bytes(kChannelDescriptor, request.get(), sizeof *request, given)) {
    // The fork is the command's child, as a fresh run is. The C library keeps the old thread id, and so the
    // locks that it holds.
    const auto child = static_cast<pid_t>(syscall(SYS_clone, CLONE_PARENT | SIGCHLD, 0, 0, 0, 0));
    if (child == 0) become_run(*request, given);
    std::ranges::for_each(given, close);
    if (child == 0) {
      pthread_sigmask(SIG_SETMASK, &usual, nullptr);
      errno = error;
      return request->run_folder;
    }
    is_asked = detail::send_message(kChannelDescriptor, child);
  }
  _exit(0);
}

}  // namespace misfire::dropin
