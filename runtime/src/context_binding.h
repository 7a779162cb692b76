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
  ContextBinding(const ContextBinding&) = delete;
  ContextBinding& operator=(const ContextBinding&) = delete;
  ~ContextBinding() {
    if (core_) core_->leave(driver_, options_);
  }

  /// Makes this one of the core's users, which has already been counted.
  void attach(std::shared_ptr<ContextCore> core) noexcept { core_ = std::move(core); }

  /// Passes the gate, makes the context current, runs `body` and responds to its failure as the policy says.
  [[nodiscard]] Status run(Operation operation, FunctionRef<Status()> body) const;

  /// The same for a body that is one driver call.
  [[nodiscard]] Status run(Operation operation, Entry entry, FunctionRef<CUresult(const Driver&)> body) const;

  /// The same again, for a caller that includes gated_call.h.
  template <class Call>
  [[nodiscard]] Status call_inline(Operation operation, Entry entry, Call call) const;

  /// Runs a query, for which "not ready" is an answer and no failure.
  [[nodiscard]] Result<bool> poll(Entry entry, FunctionRef<CUresult(const Driver&)> query) const;

  /// Queries a stream, and notes its progress if it is idle.
  [[nodiscard]] Result<bool> is_idle(Timeline& stream) const;

  /// Passes the gate and makes the context current, until `restore_current`. That one needs no gate: the
  /// thread's stack of contexts is the caller's, and has to be put right even after poisoning.
  [[nodiscard]] Status make_current() const;
  [[nodiscard]] Status restore_current() const;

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
  class Pushed;

  static bool is_success(CUresult code) noexcept { return code == CUDA_SUCCESS; }
  static bool is_success(const Status& status) noexcept { return status.has_value(); }

  /// Passes the gate, makes the context current and runs `admitted`.
  template <class Admitted>
  [[nodiscard]] Status pass_gate(bool is_counted, Admitted admitted) const;
  template <class Body, class Explain>
  [[nodiscard]] Status run_inline(Operation operation, Body body, Explain error_of) const;
  [[nodiscard]] inline CUresult bind() const;
  [[nodiscard]] CUresult pop() const;

  [[nodiscard]] Status refusal() const noexcept;
  [[nodiscard]] Status failed_to_bind(CUresult code) const noexcept;
  [[nodiscard]] Status failed_to_pop(const Status& before, CUresult code) const noexcept;
  [[nodiscard]] Status recover_and_pop(Gate::Pass& pass, Operation operation, Pushed& pushed,
                                       const Error& error) const;
  void pop_while_unwinding() const noexcept;
  void poison_for_nesting() const noexcept;
  void poison_for_exception() const noexcept;
  Error recover(Gate::Pass& pass, Operation operation, const Error& error) const;
  [[nodiscard]] Status wait_for_everything() const;
  Error poisoned_by(const Error& cause) const noexcept;

  Driver driver_;
  ContextOptions options_;
  std::shared_ptr<ContextCore> core_;
};

}  // namespace misfire::detail
