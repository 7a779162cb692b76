// For a signal handler that stands in front of the program's own.
#pragma once

#include <csignal>

namespace misfire::detail {

/// `next` must be a function, and not SIG_DFL or SIG_IGN.
inline void call_handler(const struct sigaction& next, int signal, siginfo_t* details, void* context) {
  (next.sa_flags & SA_SIGINFO) != 0 ? next.sa_sigaction(signal, details, context) : next.sa_handler(signal);
}

/// Makes the signal end the process once the handler returns. A faulting instruction is left to run again, so
/// that a core file and a debugger see the true cause.
inline void die_of(int signal, const siginfo_t* details) noexcept {
  std::signal(signal, SIG_DFL);
  if (details == nullptr || details->si_code <= 0 || signal == SIGTRAP || signal == SIGSYS) raise(signal);
}

}  // namespace misfire::detail
