// The path that every context-bound driver call takes.
#pragma once

#include "context_core.h"
#include "policy.h"

namespace misfire::detail {

/// A context, with the table and the options that one handle on it was given.
class ContextBinding {
 public:
  ContextBinding(Driver driver, ContextOptions options) noexcept
      : driver_{std::move(driver)}, options_{std::move(options)} {}

  void attach(std::shared_ptr<ContextCore> core) noexcept { core_ = std::move(core); }

  /// Passes the gate, makes the context current, runs `body` and responds to its failure as the policy says.
  [[nodiscard]] Status run(Operation operation, FunctionRef<Status()> body) const;

  /// The same for a body that is one driver call.
  [[nodiscard]] Status run(Operation operation, Entry entry, FunctionRef<CUresult(const Driver&)> body) const;

  /// Runs a query, for which "not ready" is an answer and no failure.
  [[nodiscard]] Result<bool> poll(Entry entry, FunctionRef<CUresult(const Driver&)> query) const;

  /// Destroys a stream or an event, or counts it in the quarantine.
  [[nodiscard]] Status destroy_handle(Entry entry, FunctionRef<CUresult(const Driver&)> destroy) const;

  [[nodiscard]] Status synchronize() const {
    return run(Operation::completion, [this] { return wait_for_everything(); });
  }

  void finalize(FunctionRef<Status()> work) const noexcept { detail::finalize(options_, work); }

  [[nodiscard]] const Driver& driver() const noexcept { return driver_; }
  [[nodiscard]] const ContextOptions& options() const noexcept { return options_; }
  [[nodiscard]] ContextCore& core() const noexcept { return *core_; }

 private:
  class Current;

  [[nodiscard]] Status run_admitted(Gate::Pass& pass, Operation operation, FunctionRef<Status()> body) const;
  Error recover(Gate::Pass& pass, Operation operation, const Error& error) const;
  [[nodiscard]] Status wait_for_everything() const;
  Error poisoned_by(const Error& cause) const noexcept;

  Driver driver_;
  ContextOptions options_;
  std::shared_ptr<ContextCore> core_;
};

}  // namespace misfire::detail
