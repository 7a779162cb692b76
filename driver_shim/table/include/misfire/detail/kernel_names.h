// Learns the names of kernels by watching look-ups, so that layers need make no driver calls of their own.
#pragma once

#include <misfire/call.h>
#include <misfire/detail/mutex.h>

#include <string>
#include <unordered_map>

namespace misfire::detail {

/// Safe to use from any thread.
class KernelNames {
 public:
  /// Whether calls to this entry point have something to teach.
  [[nodiscard]] static bool learns_from(Entry entry) noexcept;

  /// Takes note of a call that has succeeded. Ignores calls of no interest.
  void learn(const Call& call);

  /// The name of the kernel that the call launches or looks up; empty if there is none or it is unknown.
  [[nodiscard]] std::string name_in(const Call& call) const;

 private:
  [[nodiscard]] std::string name_of(const void* handle) const;

  mutable Mutex mutex_;
  std::unordered_map<const void*, std::string> names_ MISFIRE_GUARDED_BY(mutex_);
};

}  // namespace misfire::detail
