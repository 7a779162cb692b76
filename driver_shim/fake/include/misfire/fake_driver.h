// A CUDA driver that needs no GPU.
#pragma once

#include <misfire/driver.h>
#include <misfire/finding.h>
#include <misfire/host_read_checks.h>
#include <misfire/kernel_launch.h>
#include <misfire/launch_report.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace misfire {

namespace fake {
struct GuardedSystem;
}
namespace detail {
class SuspendedWatchers;
struct FakeVerdicts;
}  // namespace detail

/// How a fake behaves. The fake keeps a copy, so whatever a listener refers to must outlive the fake and all
/// its tables.
struct FakeOptions {
  /// With none, cuInit returns CUDA_ERROR_NO_DEVICE.
  int devices = 1;
  /// Bytes on each device. The default is an H100's.
  std::uint64_t device_memory = 85'017'493'504;
  /// Entry points that are newer than this return CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER.
  int driver_version = 13000;
  /// Hears of device faults and of what the fake cannot do. Called from any thread, with the fake unlocked.
  /// The default writes a line to standard error.
  std::function<void(std::string_view)> on_message;
  /// How long a host function stays queued before it runs although nothing waits for it.
  std::chrono::milliseconds host_function_grace{100};
  /// Hears of each finding as it is made. Called as `on_message` is.
  std::function<void(const Finding&)> on_finding;
  /// A kernel times out after this many warp instructions in which none of its warps has ended.
  std::uint64_t kernel_budget = 1'000'000'000;
  /// Whether the launch of a kernel that cannot be run here succeeds and does nothing, in place of failing.
  bool skip_unrunnable_kernels = false;
  /// Hears the name of each such kernel, once. Called as `on_message` is, as are the rest.
  std::function<void(std::string_view)> on_skipped_kernel;
  /// Gets what a launch printed. By default printf goes to standard output and assert to standard error.
  std::function<void(std::string_view)> on_kernel_output;
  /// Hears of each launch once it has run.
  std::function<void(const LaunchReport&)> on_launch;
  /// Any but 0 picks one of the other legal orders for the work of streams.
  std::uint64_t seed = 0;
  // NOLINTBEGIN(readability-redundant-member-init): a list of the members above must not draw a warning
  /// Hears why the fake refused a call that a real driver might have served, besides `on_message`.
  std::function<void(std::string_view)> on_refusal{};
  /// Hears the name of a kernel whose launch failed because it cannot be run here.
  std::function<void(std::string_view)> on_refused_kernel{};
  /// As `host_function_grace`, for work that may write pinned or managed memory, which the host may be
  /// polling. With none, such work runs only for a wait or a query, and starts no thread.
  std::optional<std::chrono::milliseconds> work_grace{250};
  /// Whether a kernel goes on after an access past the end of an allocation, where hardware would not notice
  /// it. It is a finding either way.
  bool tolerate_overruns = false;
  /// Whether cuInit heeds the driver's environment variables, as it does under the command.
  bool reads_environment = false;
  /// Whether loading code waits for queued work, as it does on a GPU. Without that wait the work stays late.
  bool loading_waits = true;
  /// Hears that a call or some work has failed only because the host could not hold the fake's memory.
  std::function<void(std::string_view)> on_host_exhausted{};
  /// The most threads on which one launch runs, or 0 for one on each processor. No result depends on it.
  unsigned kernel_threads = 0;
  /// How many of each kernel's first accesses, over all its launches, are checked for races between its
  /// threads and for unwritten shared memory.
  std::uint64_t kernel_checks = 1'000'000;
  HostReadChecks host_read_checks = HostReadChecks::filled_pages;
  // NOLINTEND(readability-redundant-member-init)
};

/// What is alive. Default streams, inactive primary contexts, and the memory of modules and of kernels'
/// malloc do not count.
struct FakeCounts {
  std::size_t contexts = 0;
  std::size_t allocations = 0;      ///< of device memory
  std::size_t allocated_bytes = 0;  ///< in those allocations
  std::size_t pinned_allocations = 0;
  std::size_t streams = 0;
  std::size_t events = 0;
  std::size_t modules = 0;
  std::size_t queued_work = 0;  ///< operations that have not finished
  std::size_t libraries = 0;
  std::size_t links = 0;

  friend bool operator==(const FakeCounts&, const FakeCounts&) = default;
};

/// Stands for the driver of one whole process, so it starts uninitialised and a device fault is final.
/// Queued work runs as late as the rules allow. Copies share their state, which lives as long as any copy or
/// any table made from `driver()`; work still queued then is dropped. Safe to use from any thread.
class FakeDriver {
 public:
  explicit FakeDriver(FakeOptions options = {});

  /// The fake's table. A copy of it keeps the fake alive.
  [[nodiscard]] const Driver& driver() const noexcept { return driver_; }

  /// From now on, a launch of any module's kernel of this name runs `kernel` in place of its PTX. It replaces
  /// an earlier stand-in of that name; launches that are already queued keep theirs.
  void register_kernel(std::string name, HostKernel kernel) const;

  /// Whether unfinished work refers to any of these bytes of device memory, or of pinned memory by its host
  /// address. A launch refers to the whole of each allocation that an aligned 8-byte word of its parameters
  /// points into. Runs nothing.
  [[nodiscard]] bool is_in_use(CUdeviceptr address, std::size_t bytes) const;

  /// Runs all queued work, so that `findings` has judged it. It leaves a stream that waits for a value which
  /// nothing queued will write.
  void finish_work() const;

  /// Does what no real driver can: undoes a device fault, ends any capture, and forgets the findings. Handles
  /// and memory stay as they are. It lets one test follow another that failed, in a process whose libraries
  /// keep their handles.
  void recover() const;

  /// Does what a real driver's exit handler does: from now on calls return CUDA_ERROR_DEINITIALIZED, and no
  /// host function runs unless a wait is already under way. It is safe in any exit handler. A program that
  /// has succeeded is also judged by what it leaves: pushed contexts, open captures, work that it never
  /// waited for, and a device fault that it never met.
  void shut_down(bool has_succeeded = false) const;

  /// What is alive now. Runs nothing.
  [[nodiscard]] FakeCounts counts() const;

  /// What the program has done wrong so far, oldest first and at most 1,000. Queued work is judged only when
  /// it runs, so wait for it first.
  [[nodiscard]] std::vector<Finding> findings() const;

  /// The entry points that the fake models. All others return CUDA_ERROR_NOT_SUPPORTED.
  [[nodiscard]] static std::vector<Entry> modelled_entries();

 private:
  friend class detail::SuspendedWatchers;
  friend struct detail::FakeVerdicts;

  std::shared_ptr<fake::GuardedSystem> fake_;
  Driver driver_;
};

}  // namespace misfire
