// What a table offers besides the cu* entry points.
#pragma once

#include <misfire/call.h>

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace misfire {

/// A block of device or pinned memory that a pool hands out or takes back.
struct PoolBlock {
  CUdeviceptr address = 0;  ///< for pinned memory, the host address
  std::size_t bytes = 0;
  /// Set when the pool relies on this stream's order, and not on a wait, to keep users of the block apart.
  std::optional<CUstream> ordered_by;
  CallSite site;
};

/// Every table has one of these, from `Driver::hooks`. The defaults do nothing, which is right for a real
/// driver. An implementation must be safe to call from any thread, and must not keep references to its
/// arguments.
class Hooks {
 public:
  Hooks() = default;
  Hooks(const Hooks&) = delete;
  Hooks& operator=(const Hooks&) = delete;
  virtual ~Hooks() = default;

  /// Says that a pool has handed out a block. A pool's traffic makes no driver calls, so the fake's checks
  /// learn of it only here. It may be called under the pool's lock.
  virtual void block_taken(const PoolBlock& /*block*/) noexcept {}
  /// Says that the block is now open to reuse. It may be called under the pool's lock.
  virtual void block_returned(const PoolBlock& /*block*/) noexcept {}

  /// A layer reports this call as failed, whether or not it took effect. What the program does about that,
  /// such as trying a release again, is then no mistake of its own.
  virtual void call_failed(const Call& /*call*/, bool /*took_effect*/) noexcept {}

  /// Misfire's libcudart says that `check` has read the error of `failed`, from which the program had
  /// recovered. Neither call has arguments that may be used.
  virtual void stale_error_read(const Call& /*failed*/, const Call& /*check*/) noexcept {}

  /// Faults the device now: queued work is lost. `Call::deferred_fault` faults it when some work runs.
  virtual void fault_device(CUresult /*code*/) noexcept {}

  /// Why this thread's latest call to `entry` gave `code`, where the code does not say it all; or empty.
  [[nodiscard]] virtual std::string explain(Entry /*entry*/, CUresult /*code*/) const { return {}; }

  /// The handles, and the first addresses of the allocations, that unfinished work needs. Nothing if the
  /// driver cannot tell.
  [[nodiscard]] virtual std::optional<std::vector<std::uint64_t>> busy_objects() const {
    return std::nullopt;
  }

  /// Equal for two tables exactly when their handles belong to the same driver.
  [[nodiscard]] virtual const void* identity() const noexcept { return this; }
};

}  // namespace misfire
