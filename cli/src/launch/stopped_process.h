// Whether a process that has stopped to be a snapshot can be forked, from what /proc says of it.
#pragma once

#include <misfire/detail/snapshot_channel.h>
#include <sys/types.h>

#include <array>
#include <string>
#include <tl/expected.hpp>

namespace misfire::cli {

struct StoppedProcess {
  pid_t id = 0;
  /// Of the pipes that it was given for its standard output and its standard error.
  std::array<ino_t, 2> pipes{};
  /// What has come through those, and what the drop-in has written.
  std::uint64_t known_bytes = 0;
};

/// What a fork of it has to replace. The error says what two forks would share, or what one would lack, as in
/// "the program has other threads".
[[nodiscard]] tl::expected<detail::ForkRequest, std::string> plan_fork(const StoppedProcess& process,
                                                                       const detail::Arrival& arrival);

/// Whether a process that has not been waited for has written anywhere but to its pipes.
[[nodiscard]] bool has_written_elsewhere(pid_t process, std::uint64_t known_bytes);

}  // namespace misfire::cli
