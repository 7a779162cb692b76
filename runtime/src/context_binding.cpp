#include "context_binding.h"

#include "gated_call.h"
#include "on_exit.h"

namespace misfire::detail {

Status ContextBinding::run(Operation operation, Entry entry,
                           FunctionRef<CUresult(const Driver&)> body) const {
  return run(operation, [&] { return check(driver_, entry, body(driver_)); });
}

Status ContextBinding::run(Operation operation, FunctionRef<Status()> body) const {
  return run_inline(operation, body, [](const Status& status) { return status.error(); });
}

Status ContextBinding::make_current() const {
  return pass_gate(true, [](Gate::Pass& /*pass*/) { return Status{}; });
}

Status ContextBinding::restore_current() const {
  try {
    const CUresult code = Pushed{*this}.pop();
    return code == CUDA_SUCCESS ? Status{} : failed_to_pop({}, code);
  } catch (...) {
    poison_for_exception();
    throw;
  }
}

[[gnu::noinline]] CUresult ContextBinding::pop() const {
  CUcontext popped = nullptr;
  return driver_.cuCtxPopCurrent(&popped);
}

[[gnu::cold, gnu::noinline]] Status ContextBinding::refusal() const noexcept { return core_->gate.health(); }

[[gnu::cold, gnu::noinline]] Status ContextBinding::failed_to_bind(CUresult code) const noexcept {
  const Entry entry = core_->is_borrowed() ? Entry::cuCtxPushCurrent : Entry::cuCtxSetCurrent;
  return fail(poisoned_by(driver_error(driver_, entry, code)));
}

[[gnu::cold, gnu::noinline]] Status ContextBinding::failed_to_pop(const Status& before,
                                                                  CUresult code) const noexcept {
  return fail(poisoned_by(with_release(before, check(driver_, Entry::cuCtxPopCurrent, code)).error()));
}

[[gnu::cold, gnu::noinline]] void ContextBinding::pop_while_unwinding() const noexcept {
  finalize([this] { return check(driver_, Entry::cuCtxPopCurrent, pop()); });
}

[[gnu::cold, gnu::noinline]] void ContextBinding::poison_for_nesting() const noexcept {
  core_->gate.poison(Error::internal_invariant("the runtime was called inside a driver call"));
}

[[gnu::cold, gnu::noinline]] void ContextBinding::poison_for_exception() const noexcept {
  core_->gate.poison(Error::internal_invariant("an exception escaped from a driver call"));
}

[[gnu::cold, gnu::noinline]] Status ContextBinding::recover_and_pop(Gate::Pass& pass, Operation operation,
                                                                    Pushed& pushed,
                                                                    const Error& error) const {
  const Status recovered = fail(recover(pass, operation, error));
  const CUresult code = pushed.pop();
  return code == CUDA_SUCCESS ? recovered : failed_to_pop(recovered, code);
}

Error ContextBinding::recover(Gate::Pass& pass, Operation operation, const Error& error) const {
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
  Progress& progress = core_->progress;
  const Checkpoint begun = progress.checkpoint(progress.whole_context);
  Status waited = check(driver_, Entry::cuCtxSynchronize, driver_.cuCtxSynchronize());
  if (waited) progress.reach(progress.whole_context, begun);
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

Result<bool> ContextBinding::is_idle(Timeline& stream) const {
  const Checkpoint begun = core_->progress.checkpoint(stream);
  Result<bool> idle =
      poll(Entry::cuStreamQuery, [&](const Driver& driver) { return driver.cuStreamQuery(stream.handle); });
  if (idle.value_or(false)) core_->progress.reach(stream, begun);
  return idle;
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
