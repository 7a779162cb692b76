// How the command and a snapshot talk. A snapshot is a clean run that has stopped before some call, and that
// forks a run from there whenever it is asked. Both ends come from one build.
//
//     snapshot: Arrival     command: ForkRequest, with descriptors     snapshot: the new process's id, or -1
#pragma once

#include <climits>
#include <cstdint>
#include <span>
#include <vector>

namespace misfire::detail {

/// Where a run that is to stop has its end of the channel: above what a program is likely to use.
inline constexpr int kChannelDescriptor = 200;

/// What only the process itself can tell. The command reads the rest from /proc.
struct Arrival {
  int process = 0;
  bool has_children = false;
  bool has_timer = false;
};

/// It comes with the new run's standard output, its standard error and, if it is to stop in its turn, its
/// channel.
struct ForkRequest {
  /// What a descriptor of the snapshot's has to be in the new run.
  enum class Source : std::uint8_t { output, errors, same_file };

  struct Replacement {
    int descriptor;
    Source source;
  };

  char run_folder[PATH_MAX]{};
  std::size_t count = 0;
  Replacement replacements[256]{};
};

/// Each gives false if the other end has gone.
[[nodiscard]] bool send_bytes(int channel, const void* bytes, std::size_t size,
                              std::span<const int> descriptors);
[[nodiscard]] bool receive_bytes(int channel, void* bytes, std::size_t size, std::vector<int>& descriptors);

template <class Message>
[[nodiscard]] bool send_message(int channel, const Message& message, std::span<const int> descriptors = {}) {
  return send_bytes(channel, &message, sizeof message, descriptors);
}

template <class Message>
[[nodiscard]] bool receive_message(int channel, Message& message) {
  std::vector<int> none;
  return receive_bytes(channel, &message, sizeof message, none);
}

}  // namespace misfire::detail
