// Starts a program and waits for it.
#pragma once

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
};

struct Exit {
  enum class Kind : std::uint8_t { exited, signalled, timed_out };

  Kind kind = Kind::exited;
  int number = 0;  ///< the status, or the signal
};

/// As exec takes them, with a null pointer at the end.
[[nodiscard]] std::vector<char*> pointers_to(const std::vector<std::string>& words);

/// Throws `Failure` if it cannot be started. Safe to call from several threads.
[[nodiscard]] Exit run_child(const Child& child);

}  // namespace misfire::cli
