#include "context_binding.h"

#include "on_exit.h"

namespace misfire::detail {
namespace {

/// Marks the thread as being inside a gate.
class InsideGate {
 public:
  InsideGate() noexcept { inside = true; }
  InsideGate(const InsideGate&) = delete;
  InsideGate& operator=(const InsideGate&) = delete;
  ~InsideGate() { inside = false; }

  static inline thread_local bool inside = false;
};

}  // namespace

/// Makes the context current and, if it is borrowed, puts the caller's back afterwards.
class ContextBinding::Current {
 public:
  explicit Current(const ContextBinding& context) noexcept : context_{context} {}
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
  /// Has work to do only when an exception is on its way out.
  ~Current() {
    if (pushed_) context_.finalize([this] { return leave(); });
  }

  [[nodiscard]] Status enter() {
    const Driver& driver = context_.driver_;
    const ContextCore& core = context_.core();
    if (!core.is_borrowed())
      return check(driver, Entry::cuCtxSetCurrent, driver.cuCtxSetCurrent(core.handle()));
    const CUresult code = driver.cuCtxPushCurrent(core.handle());
    pushed_ = code == CUDA_SUCCESS;
    return check(driver, Entry::cuCtxPushCurrent, code);
  }

  [[nodiscard]] Status leave() {
    if (!std::exchange(pushed_, false)) return {};
    CUcontext popped = nullptr;
    return check(context_.driver_, Entry::cuCtxPopCurrent, context_.driver_.cuCtxPopCurrent(&popped));
  }

 private:
  const ContextBinding& context_;
  bool pushed_ = false;
};

Status ContextBinding::run(Operation operation, Entry entry,
                           FunctionRef<CUresult(const Driver&)> body) const {
  return run(operation, [&] { return check(driver_, entry, body(driver_)); });
}

Status ContextBinding::run(Operation operation, FunctionRef<Status()> body) const {
  Gate& gate = core_->gate;
  // Recovery in a nested call would wait for the outer one for ever.
  if (InsideGate::inside)
    gate.poison(Error::internal_invariant("the runtime was called inside a driver call"));

  Gate::Pass pass{gate, !blocks(operation)};
  if (!pass.admitted()) return gate.health();
  const InsideGate inside;
  try {
    Status status = run_admitted(pass, operation, body);
    // Another thread may have poisoned the context during the wait, and then the wait proves nothing.
    return status && proves_completion(operation) ? gate.health() : status;
  } catch (...) {
    gate.poison(Error::internal_invariant("an exception escaped from a driver call"));
    throw;
  }
}

Status ContextBinding::run_admitted(Gate::Pass& pass, Operation operation, FunctionRef<Status()> body) const {
  Current current{*this};
  if (const Status entered = current.enter(); !entered) return fail(poisoned_by(entered.error()));

  Status status = body();
  if (!status) status = fail(recover(pass, operation, status.error()));

  const Status left = current.leave();
  if (left) return status;
  return fail(poisoned_by(with_release(status, left).error()));
}

[[gnu::cold, gnu::noinline]] Error ContextBinding::recover(Gate::Pass& pass, Operation operation,
                                                           const Error& error) const {
  const Response response = respond_to(operation, error.code(), options_.strict);
  if (response == Response::none) return error;
  if (response == Response::poison) return poisoned_by(error);
  // Before the wait, so that no other thread takes the wait's success as leave to carry on.
  if (response == Response::poison_then_wait) core_->gate.poison(error);

  pass.close_and_drain();
  const Status waited = wait_for_everything();
  return waited ? error : poisoned_by(Error::completion_failed(error, waited.error()));
}

Status ContextBinding::wait_for_everything() const {
  const Moment begun = core_->progress.begin_wait();
  Status waited = check(driver_, Entry::cuCtxSynchronize, driver_.cuCtxSynchronize());
  if (waited) core_->progress.end_wait(nullptr, begun);
  return waited;
}

Error ContextBinding::poisoned_by(const Error& cause) const noexcept {
  core_->gate.poison(cause);
  return cause;
}

Result<bool> ContextBinding::poll(Entry entry, FunctionRef<CUresult(const Driver&)> query) const {
  bool complete = false;
  const Status asked = run(Operation::poll, entry, [&](const Driver& driver) {
    const CUresult code = query(driver);
    complete = code == CUDA_SUCCESS;
    return code == CUDA_ERROR_NOT_READY ? CUDA_SUCCESS : code;
  });
  if (!asked) return fail(asked.error());
  return complete;
}

Status ContextBinding::destroy_handle(Entry entry, FunctionRef<CUresult(const Driver&)> destroy) const {
  bool destroyed = false;
  const auto step = [&](const Driver& driver) {
    const CUresult code = destroy(driver);
    destroyed = code == CUDA_SUCCESS;
    return code;
  };
  const OnExit count_if_kept{[&] {
    if (!destroyed) core_->ledger->keep_handle();
  }};
  return run(Operation::stateful, entry, step);
}

}  // namespace misfire::detail
