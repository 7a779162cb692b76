// Keeps the fake's memory from taking more than the host can give, which would end the process or its
// neighbours.
#pragma once

#include <cstdint>
#include <new>
#include <string>

namespace misfire::fake {

/// `what` is a sentence for the user, which names the setting that avoids it.
class HostMemoryExhausted : public std::bad_alloc {
 public:
  [[nodiscard]] const char* what() const noexcept override;
};

/// Bytes that this process can take and leave a margin.
struct HostRoom {
  /// If no process used any.
  std::uint64_t most = UINT64_MAX;
  std::uint64_t spare = UINT64_MAX;
};

/// The least that the machine, each enclosing cgroup and RLIMIT_RSS allow. It reads several files
/// in the folders `proc` and `sys` of `root`.
[[nodiscard]] HostRoom host_room(const std::string& root = {});

/// Call it just before writing to pages for the first time, with some megabytes at most. It asks the system
/// only now and then, and is thread-safe. Throws HostMemoryExhausted.
void claim_host_memory(std::uint64_t bytes);

}  // namespace misfire::fake
