// Starts a program and waits for it.
#pragma once

#include "launch/stopped_process.h"

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace misfire::cli {

struct Child {
  using Listener = std::function<void(std::string_view)>;

  std::vector<std::string> command;
  std::vector<std::string> environment;
  /// Empty for the command's own.
  std::string input_file;
  std::optional<std::chrono::nanoseconds> timeout;
  /// With these two the child runs apart from the terminal, dumps no core, and is killed on an interruption.
  /// What is left of its process group ends with it. Without them it has the command's output and gets its
  /// signals, and is killed if it outlasts a SIGTERM or a SIGHUP by three seconds.
  Listener on_output;
  Listener on_errors;

  // These are for a child that runs apart.

  /// Makes the process in place of `command`, given its standard output and standard error. It may give -1,
  /// and the child then fails.
  std::function<pid_t(int output, int errors)> fork;
  /// The two ends of a snapshot's channel, or -1. The child gets the second, and is left alive once it writes
  /// to that.
  std::array<int, 2> channel{-1, -1};
  bool watches_writes = false;
};

struct Exit {
  enum class Kind : std::uint8_t { exited, signalled, timed_out };

  Kind kind = Kind::exited;
  int number = 0;  ///< the status, or the signal
  /// Set if it has not ended after all, but has written to its channel.
  std::optional<StoppedProcess> stopped;
  /// Whether it wrote to more than its standard output and standard error, if that was watched.
  bool has_written_elsewhere = false;
};

/// As exec takes them, with a null pointer at the end.
[[nodiscard]] std::vector<char*> pointers_to(const std::vector<std::string>& words);

/// Throws `Failure` if it cannot be started. Safe to call from several threads.
[[nodiscard]] Exit run_child(const Child& child);

}  // namespace misfire::cli
