#include "status.h"

namespace misfire::detail {

[[gnu::cold, gnu::noinline]] Error driver_error(const Driver& driver, Entry entry, CUresult code) noexcept {
  std::string explanation;
  // With no memory for the explanation, the code must still get through.
  (void)try_allocating([&] { explanation = driver.hooks().explain(entry, code); });

  const bool no_symbol = code == CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER;
  const bool no_device =
      (entry == Entry::cuInit && (code == CUDA_ERROR_NO_DEVICE || code == CUDA_ERROR_STUB_LIBRARY)) ||
      (entry == Entry::cuDeviceGet && code == CUDA_ERROR_INVALID_DEVICE);
  return no_symbol || no_device ? Error::unavailable(entry, code, explanation)
                                : Error::driver(entry, code, explanation);
}

Status check_created(const Driver& driver, Entry entry, CUresult code, bool has_handle) noexcept {
  if (code == CUDA_SUCCESS && !has_handle) {
    return fail(Error::internal_invariant("the driver reported success and gave a null handle"));
  }
  return check(driver, entry, code);
}

[[gnu::cold, gnu::noinline]] Error with_release(const Error& primary, const Status& release) noexcept {
  return release ? primary : Error::resource_release_failed(primary, release.error());
}

Status with_release(const Status& primary, const Status& release) noexcept {
  if (primary) return release;
  return fail(with_release(primary.error(), release));
}

Error error_after_wait(const Error& primary, const Status& wait) noexcept {
  if (wait) return primary;
  return select_uncertain_completion(primary, is_refusal(wait) ? std::nullopt : std::optional{wait.error()});
}

}  // namespace misfire::detail
