#include "crash_watch.h"

#include <dlfcn.h>
#include <misfire/detail/signal_chain.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>

#include "process.h"

namespace misfire::dropin {
namespace {

constexpr std::array kFatalSignals{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS};

/// The program's handler may call the one that it replaced, so each time that ours goes in it is another
/// function, with a predecessor of its own.
constexpr std::size_t kLayers = 2;
std::array<std::array<struct sigaction, NSIG>, kLayers> predecessors;

/// A virtual machine or a garbage collector takes such signals all the time, and must not be slowed down.
std::array<std::atomic<bool>, NSIG> is_routine;

bool has_handler(int signal) noexcept {
  struct sigaction now {};
  return sigaction(signal, nullptr, &now) == 0 && now.sa_handler != SIG_DFL;
}

void pass_on(const struct sigaction& next, int signal, siginfo_t* details, void* context) {
  const int error = errno;
  const bool is_fatal = next.sa_handler == SIG_DFL;
  detail::JournalWriter* const journal =
      is_fatal || !is_routine[static_cast<std::size_t>(signal)] ? existing_journal() : nullptr;
  const bool has_recorded = journal != nullptr && journal->note_crash(signal);
  errno = error;
  if (is_fatal) return detail::die_of(signal, details);
  detail::call_handler(next, signal, details, context);
  // A handler that gives up puts the default back, and abort goes on whatever its handler does.
  if (has_recorded && signal != SIGABRT && has_handler(signal)) {
    is_routine[static_cast<std::size_t>(signal)] = true;
    journal->withdraw_crash();
  }
}

template <std::size_t kLayer>
void on_fatal_signal(int signal, siginfo_t* details, void* context) {
  pass_on(predecessors[kLayer][static_cast<std::size_t>(signal)], signal, details, context);
}

template <std::size_t kLayer>
void install() noexcept {
  for (const int signal : kFatalSignals) {
    struct sigaction& next = predecessors[kLayer][static_cast<std::size_t>(signal)];
    if (sigaction(signal, nullptr, &next) != 0 || next.sa_handler == SIG_IGN ||
        next.sa_sigaction == on_fatal_signal<0>)
      continue;
    // With the mask and the flags that the program's handler expects.
    struct sigaction ours = next;
    ours.sa_sigaction = on_fatal_signal<kLayer>;
    ours.sa_flags |= SA_SIGINFO | (next.sa_handler == SIG_DFL ? SA_ONSTACK : 0);
    sigaction(signal, &ours, nullptr);
  }
}

void on_sanitizer_report(const char* /*report*/) {
  if (detail::JournalWriter* journal = existing_journal())
    journal->note_crash(detail::JournalHeader::kSanitizerError);
}

}  // namespace

void watch_for_crashes() noexcept {
  detail::CrashStack::prepare();
  install<0>();
  // It ends a process with an ordinary status, and for most errors with no signal.
  if (void* set = dlsym(RTLD_DEFAULT, "__asan_set_error_report_callback")) {
    reinterpret_cast<void (*)(void (*)(const char*))>(set)(on_sanitizer_report);
  } else {
    dlerror();
  }
}

void renew_crash_watch() noexcept {
  static std::atomic<bool> has_renewed = false;
  if (!has_renewed.exchange(true)) install<1>();
}

}  // namespace misfire::dropin
