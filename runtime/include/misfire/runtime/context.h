// A CUDA context behind the lifecycle gate.
#pragma once

#include <misfire/driver.h>
#include <misfire/loader.h>
#include <misfire/runtime/current_context.h>
#include <misfire/runtime/detail/function_ref.h>
#include <misfire/runtime/device_span.h>
#include <misfire/runtime/error.h>
#include <misfire/runtime/quarantine.h>

#include <functional>
#include <memory>
#include <memory_resource>
#include <optional>

namespace misfire {

/// Loads the real driver. Fails with Unavailable, and the reason, if there is no library or no device.
[[nodiscard]] Result<Driver> open_driver(const LoadOptions& options = {});

/// The settings of one handle on a context. The handle keeps a copy, for as long as anything made from it
/// lives.
struct ContextOptions {
  /// The ordinal of the device.
  int device = 0;
  /// Whether running out of memory and a rejected module image poison the context too, with no retry.
  bool strict = false;
  /// Gets the errors that destructors meet, on the destructor's thread. By default they go to standard error.
  std::function<void(const Error&)> on_destructor_error;
  /// Serves the runtime's own bookkeeping. It must be thread-safe, and outlive this handle and everything
  /// made from it. What the handles on a primary context share comes from the global heap instead.
  std::pmr::memory_resource* host_memory = std::pmr::new_delete_resource();
};

/// How the gate treats a failure of a call made through `Context::call`.
enum class OperationClass : unsigned char {
  recoverable,  ///< submits work or asks something, without blocking: wait, and carry on if that succeeds
  blocking,     ///< waits for part of the work: as `recoverable`, but it does not hold up others' recovery
  stateful      ///< creates or destroys something: poison, then wait
};

/// The counts of a context's cache of events. Stages, queued work and pools take their events from it too.
struct EventCacheStats {
  std::size_t created = 0;  ///< events that the driver has made for the cache
  std::size_t idle = 0;     ///< those of them that are not in use
  std::size_t hits = 0;     ///< requests that an idle event served

  friend bool operator==(const EventCacheStats&, const EventCacheStats&) = default;
};

/// A shared handle on a context, safe to use from any thread. Everything made from a context keeps it alive.
///
/// Every driver call for a context passes its gate. When a call fails, the gate waits for the work in flight
/// or poisons the context, so after any driver error that work is complete or the context is poisoned. A
/// poisoned context makes no more driver calls: whatever would need one fails with StatePoisoned.
class Context {
 public:
  /// Creates a context, which is destroyed with its last handle. Calls leave it current on their thread.
  /// Fails with Unavailable if there is no such device.
  [[nodiscard]] static Result<Context> create(Driver driver, ContextOptions options = {});

  /// Borrows the device's primary context, which the CUDA Runtime API uses too. Calls restore their thread's
  /// current context. All live handles on it share one gate, one poison state and one quarantine. Each uses
  /// its own table and options, and the last one to go releases the context.
  [[nodiscard]] static Result<Context> borrow_primary(Driver driver, ContextOptions options = {});

  /// Waits for all work. An error means that completion is uncertain, and that the context is poisoned.
  [[nodiscard]] Status synchronize() const;

  /// The way out when `primary` has occurred with work perhaps in flight: waits, unless poisoned, and
  /// returns an error that holds `primary`. Afterwards the work is complete or the context is poisoned.
  Error synchronize_then_error(const Error& primary) const;

  /// Makes the context current on this thread, for a library that expects that. The gate is passed and not
  /// held, so the runtime can be used meanwhile. If the driver fails, the context is poisoned.
  [[nodiscard]] Result<CurrentContext> make_current() const;

  /// Views memory that others allocated, and that must outlive the span. Fails with InvalidArgument unless
  /// the whole range lies in one allocation of this context's device memory.
  [[nodiscard]] Result<DeviceSpan> foreign_span(CUdeviceptr address, std::size_t bytes) const;

  /// Whether the span is of this context's memory. The span of an empty buffer belongs to every context.
  [[nodiscard]] bool owns(const DeviceSpan& span) const noexcept;

  /// Makes a driver call that the runtime has no wrapper for, through the gate and with the context current.
  /// `entry` names it in errors. `body` must not call the runtime: that poisons the context.
  [[nodiscard]] Status call(OperationClass operation, Entry entry,
                            detail::FunctionRef<CUresult(const Driver&)> body) const;

  // The rest make no driver call, and work after poisoning.

  /// Whether the context refuses all work. Poisoning is never undone.
  [[nodiscard]] bool is_poisoned() const noexcept;
  /// The first error that poisoned the context.
  [[nodiscard]] std::optional<Error> poison_cause() const noexcept;
  /// What has been kept for good.
  [[nodiscard]] Quarantine quarantine() const noexcept;
  [[nodiscard]] EventCacheStats event_cache_stats() const;
  /// The driver's handle, which is valid while any handle on this context lives. Do not destroy it.
  [[nodiscard]] CUcontext handle() const noexcept;

  /// Whether two handles are on the same context.
  friend bool operator==(const Context& a, const Context& b) noexcept;

 private:
  friend struct detail::Access;

  explicit Context(std::shared_ptr<detail::ContextBinding> binding) noexcept : binding_{std::move(binding)} {}

  std::shared_ptr<detail::ContextBinding> binding_;
};

}  // namespace misfire
