// The command's side of a snapshot: see misfire/detail/snapshot_channel.h.
#pragma once

#include "base/descriptor.h"
#include "launch/stopped_process.h"

#include <misfire/detail/mutex.h>
#include <misfire/detail/run_log.h>
#include <misfire/plan.h>

#include <filesystem>

namespace misfire::cli {

/// It owns the stopped process.
class Snapshot {
 public:
  /// `before` has the calls that the process has made.
  Snapshot(const StoppedProcess& process, Descriptor channel, detail::RunLog before);
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;
  ~Snapshot();

  /// Why it cannot be forked, or nothing.
  [[nodiscard]] std::string obstacle() const { return request_ ? "" : request_.error(); }

  /// The plan whose counts start here, and that fails the same calls.
  [[nodiscard]] Plan rest_of(Plan plan) const;

  /// Gives the new run's process, or -1 if the snapshot has gone. The descriptors are those of a
  /// `ForkRequest`. Safe to call from several threads.
  [[nodiscard]] pid_t fork(const std::filesystem::path& run_folder, std::span<const int> descriptors) const;

 private:
  const pid_t process_;
  mutable detail::Mutex mutex_;
  const Descriptor channel_ MISFIRE_GUARDED_BY(mutex_);
  const detail::RunLog before_;
  tl::expected<detail::ForkRequest, std::string> request_;
};

}  // namespace misfire::cli
