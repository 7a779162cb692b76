// Small ways to make and combine results.
#pragma once

#include <misfire/driver.h>
#include <misfire/runtime/error.h>

#include <memory>
#include <memory_resource>
#include <new>

namespace misfire::detail {

Error driver_error(const Driver& driver, Entry entry, CUresult code) noexcept;

[[nodiscard]] inline Status check(const Driver& driver, Entry entry, CUresult code) noexcept {
  if (code == CUDA_SUCCESS) return {};
  return fail(driver_error(driver, entry, code));
}

/// As `check`, for a call that must have produced a handle.
[[nodiscard]] Status check_created(const Driver& driver, Entry entry, CUresult code,
                                   bool has_handle) noexcept;

/// `primary`, with the clean-up's failure if there was one.
Error with_release(const Error& primary, const Status& release) noexcept;
[[nodiscard]] Status with_release(const Status& primary, const Status& release) noexcept;

/// Whether the gate turned the operation away, so that the driver never saw it.
[[nodiscard]] inline bool is_refusal(const Status& status) noexcept {
  return !status && status.error().kind() == ErrorKind::state_poisoned;
}

/// For clean-up, where a refusal is no news: the resource has gone to the quarantine, as it should.
[[nodiscard]] inline Status unless_refused(const Status& status) noexcept {
  return is_refusal(status) ? Status{} : status;
}

/// The error for `primary` after an attempt to wait for the work around it.
Error error_after_wait(const Error& primary, const Status& wait) noexcept;

/// Runs a step whose only way to fail is to run out of host memory.
template <class Step>
[[nodiscard]] Status try_allocating(Step&& step) {
  try {
    step();
    return {};
  } catch (const std::bad_alloc&) {
    return fail(Error::host_allocation_failed());
  }
}

template <class T, class... Arguments>
[[nodiscard]] Result<std::shared_ptr<T>> try_make_shared(std::pmr::memory_resource* memory,
                                                         Arguments&&... arguments) {
  try {
    return std::allocate_shared<T>(std::pmr::polymorphic_allocator<T>{memory},
                                   std::forward<Arguments>(arguments)...);
  } catch (const std::bad_alloc&) {
    return fail(Error::host_allocation_failed());
  }
}

}  // namespace misfire::detail
