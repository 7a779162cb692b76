// The steps of a call that succeeds. They are here so that a launch can have them inline: next to the
// driver's own work, each further jump and cache line shows. Whatever fails leaves for context_binding.cpp.
#pragma once

#include "context_binding.h"

namespace misfire::detail {

/// Marks the thread as being inside a gate.
class InsideGate {
 public:
  InsideGate() noexcept { inside = true; }
  InsideGate(const InsideGate&) = delete;
  InsideGate& operator=(const InsideGate&) = delete;
  ~InsideGate() { inside = false; }

  static inline thread_local bool inside = false;
};

/// Puts the caller's context back, if a borrowed one has been pushed over it.
class ContextBinding::Pushed {
 public:
  explicit Pushed(const ContextBinding& context) noexcept
      : context_{context}, is_pushed_{context.core().is_borrowed()} {}
  Pushed(const Pushed&) = delete;
  Pushed& operator=(const Pushed&) = delete;
  /// Has work to do only when an exception is on its way out.
  ~Pushed() {
    if (is_pushed_) [[unlikely]]
      context_.pop_while_unwinding();
  }

  [[nodiscard]] CUresult pop() { return std::exchange(is_pushed_, false) ? context_.pop() : CUDA_SUCCESS; }

 private:
  const ContextBinding& context_;
  bool is_pushed_;
};

inline CUresult ContextBinding::bind() const {
  return core_->is_borrowed() ? driver_.cuCtxPushCurrent(core_->handle())
                              : driver_.cuCtxSetCurrent(core_->handle());
}

template <class Admitted>
Status ContextBinding::pass_gate(bool is_counted, Admitted admitted) const {
  // Recovery in a nested call would wait for the outer one for ever.
  if (InsideGate::inside) [[unlikely]]
    poison_for_nesting();

  Gate::Pass pass{core_->gate, is_counted};
  if (!pass.admitted()) [[unlikely]]
    return refusal();
  const InsideGate inside;
  try {
    if (const CUresult code = bind(); code != CUDA_SUCCESS) [[unlikely]]
      return failed_to_bind(code);
    return admitted(pass);
  } catch (...) {
    poison_for_exception();
    throw;
  }
}

template <class Body, class Explain>
Status ContextBinding::run_inline(Operation operation, Body body, Explain error_of) const {
  return pass_gate(!blocks(operation), [&](Gate::Pass& pass) -> Status {
    Pushed pushed{*this};
    if (const auto result = body(); !is_success(result)) [[unlikely]] {
      return recover_and_pop(pass, operation, pushed, error_of(result));
    }
    if (const CUresult code = pushed.pop(); code != CUDA_SUCCESS) [[unlikely]]
      return failed_to_pop({}, code);
    // Another thread may have poisoned the context during the wait, and then the wait proves nothing.
    if (proves_completion(operation) && core_->gate.is_poisoned()) return refusal();
    return {};
  });
}

template <class Call>
Status ContextBinding::call_inline(Operation operation, Entry entry, Call call) const {
  return run_inline(
      operation, [&] { return call(driver_); },
      [&](CUresult code) { return driver_error(driver_, entry, code); });
}

}  // namespace misfire::detail
