#include <misfire/runtime/reuse_guard.h>

#include "../access.h"
#include "pool_state.h"

namespace misfire {
namespace {

Error already_ended() noexcept { return Error::invalid_argument("the guard has already ended"); }

}  // namespace

ReuseGuard::~ReuseGuard() {
  if (!pool_) return;
  const Context context = pool_->context();
  detail::binding_of(context).finalize([this] { return std::move(*this).synchronize_and_release(); });
  // Still live only if the wait threw.
  std::move(*this).abandon();
}

Status ReuseGuard::release() && {
  if (!pool_) return fail(already_ended());
  return std::exchange(pool_, nullptr)->release(hold_);
}

Status ReuseGuard::synchronize_and_release() && {
  if (Status waited = synchronize_pool_context(); !waited) {
    std::move(*this).abandon();
    return waited;
  }
  return std::move(*this).release();
}

Error ReuseGuard::synchronize_then_error(const Error& primary) && {
  if (const Status waited = synchronize_pool_context(); !waited) {
    std::move(*this).abandon();
    return detail::error_after_wait(primary, waited);
  }
  return detail::with_release(primary, std::move(*this).release());
}

Error ReuseGuard::release_after_recoverable_error(const Error& primary) && {
  // On a poisoned context this abandons, and `primary` already tells why.
  return detail::with_release(primary, detail::unless_refused(std::move(*this).release()));
}

Status ReuseGuard::synchronize_pool_context() const {
  if (!pool_) return fail(already_ended());
  return pool_->context().synchronize();
}

void ReuseGuard::abandon() && noexcept {
  if (pool_) std::exchange(pool_, nullptr)->abandon(hold_);
}

}  // namespace misfire
