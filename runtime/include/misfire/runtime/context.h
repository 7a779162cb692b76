// A CUDA context behind the lifecycle gate.
#pragma once

#include <misfire/driver.h>
#include <misfire/loader.h>
#include <misfire/runtime/detail/function_ref.h>
#include <misfire/runtime/device_span.h>
#include <misfire/runtime/error.h>
#include <misfire/runtime/quarantine.h>

#include <functional>
#include <memory>
#include <memory_resource>
#include <optional>

namespace misfire {

namespace detail {
class ContextBinding;
}

/// The real driver. Unavailable, with the reason, if there is no library or no device.
[[nodiscard]] Result<Driver> open_driver(const LoadOptions& options = {});

struct ContextOptions {
  int device = 0;
  /// Poison on out-of-memory and on a rejected module image too, with no retry.
  bool strict = false;
  /// Gets the errors that destructors meet, on the destructor's thread. By default they go to standard error.
  std::function<void(const Error&)> on_destructor_error;
  /// For the runtime's own bookkeeping. It must be thread-safe and outlive the context.
  std::pmr::memory_resource* host_memory = std::pmr::new_delete_resource();
};

/// How the gate treats a failure of a call made through `Context::call`.
enum class OperationClass : unsigned char {
  recoverable,  ///< submits work or asks something, without blocking: wait, and carry on if that succeeds
  blocking,     ///< waits for part of the work: as `recoverable`, but it does not hold up others' recovery
  stateful      ///< creates or destroys something: poison, then wait
};

/// A shared handle, safe to use from any thread. Everything made from a context keeps it alive.
class Context {
 public:
  /// A context of its own, destroyed with the last handle. Calls leave it current on their thread.
  [[nodiscard]] static Result<Context> create(Driver driver, ContextOptions options = {});

  /// The device's primary context, which the CUDA Runtime API uses too. Calls restore their thread's current
  /// context. All live handles on it share one gate, one poison state and one quarantine.
  [[nodiscard]] static Result<Context> borrow_primary(Driver driver, ContextOptions options = {});

  /// Waits for all work. An error means that completion is uncertain, and that the context is poisoned.
  [[nodiscard]] Status synchronize() const;

  /// The way out when `primary` has occurred with work perhaps in flight: waits, unless poisoned, and
  /// returns an error that holds `primary`. Afterwards the work is complete or the context is poisoned.
  Error synchronize_then_error(const Error& primary) const;

  /// Checks that memory allocated by others is device memory of this context, and views it.
  [[nodiscard]] Result<DeviceSpan> foreign_span(CUdeviceptr address, std::size_t bytes) const;

  /// Makes a driver call that the runtime has no wrapper for, through the gate and with the context current.
  /// `entry` names it in errors. `body` must not call the runtime: that poisons the context.
  [[nodiscard]] Status call(OperationClass operation, Entry entry,
                            detail::FunctionRef<CUresult(const Driver&)> body) const;

  [[nodiscard]] bool is_poisoned() const noexcept;
  /// The first error that poisoned the context.
  [[nodiscard]] std::optional<Error> poison_cause() const noexcept;
  [[nodiscard]] Quarantine quarantine() const noexcept;
  [[nodiscard]] CUcontext handle() const noexcept;

  /// Whether two handles are on the same context.
  friend bool operator==(const Context& a, const Context& b) noexcept;

 private:
  friend struct detail::Access;

  explicit Context(std::shared_ptr<detail::ContextBinding> binding) noexcept : binding_{std::move(binding)} {}

  std::shared_ptr<detail::ContextBinding> binding_;
};

}  // namespace misfire
