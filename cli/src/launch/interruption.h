// Ctrl-C and its kin, and the processes that a program leaves behind.
#pragma once

#include <sys/types.h>

namespace misfire::cli {

/// Keeps a file that the command opens from taking the number of a standard descriptor that is closed. A
/// program that it starts still finds that one closed.
void reserve_standard_descriptors() noexcept;

/// From now on SIGINT, SIGTERM and SIGHUP do not end the command, and orphaned descendants become its
/// children.
void take_charge_of_children();

/// The first of those signals to have come, or 0.
[[nodiscard]] int interruption() noexcept;

/// Whether SIGTERM or SIGHUP has come, which unlike Ctrl-C is never meant for the program alone.
[[nodiscard]] bool is_terminated() noexcept;

/// Passes on to this process the signals that it would not get anyway, or with 0 to none.
void forward_signals_to(pid_t process) noexcept;

/// From now on a write to a pipe that nobody reads fails, and does not end the command.
void survive_closed_pipes() noexcept;

/// Kills every descendant, and waits for it.
void end_descendants() noexcept;

}  // namespace misfire::cli
