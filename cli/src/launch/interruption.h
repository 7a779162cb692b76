// Ctrl-C and its kin, and the processes that a program leaves behind.
#pragma once

#include <sys/types.h>

namespace misfire::cli {

/// From now on SIGINT, SIGTERM and SIGHUP do not end the command, and orphaned descendants become its
/// children.
void take_charge_of_children();

/// The first of those signals to have come, or 0.
[[nodiscard]] int interruption() noexcept;

/// Passes on to this process the signals that it would not get anyway, or with 0 to none.
void forward_signals_to(pid_t process) noexcept;

/// Kills every descendant, and waits for it.
void end_descendants() noexcept;

}  // namespace misfire::cli
