#include "ledger.h"

#include <misfire/detail/mutex.h>

#include "immortal.h"
#include "status.h"

namespace misfire {
namespace {

/// Quarantining is rare, so one lock serves every ledger.
struct ProcessQuarantine {
  detail::Mutex mutex;
  QuarantineTotals totals MISFIRE_GUARDED_BY(mutex);
  std::shared_ptr<detail::Ledger> last_kept MISFIRE_GUARDED_BY(mutex);
};

ProcessQuarantine& process_quarantine() noexcept { return detail::immortal<ProcessQuarantine>(); }

constexpr std::size_t QuarantineTotals::*kCounts[] = {&QuarantineTotals::buffers, &QuarantineTotals::bytes,
                                                      &QuarantineTotals::handles, &QuarantineTotals::holds};

}  // namespace

namespace detail {

void Ledger::add(const QuarantineTotals& more) noexcept {
  ProcessQuarantine& process = process_quarantine();
  const detail::MutexLock lock{process.mutex};
  for (const auto count : kCounts) {
    totals_.*count += more.*count;
    process.totals.*count += more.*count;
  }
}

void Ledger::keep_buffer(const QuarantinedBuffer& buffer) noexcept {
  add({.buffers = 1, .bytes = buffer.bytes});
  const detail::MutexLock lock{process_quarantine().mutex};
  // The buffer is safe whether or not it can be listed: nothing will ever free it.
  (void)try_allocating([&] { buffers_.push_back(buffer); });
}

void Ledger::keep_handle() noexcept { add({.handles = 1}); }

void Ledger::keep_hold() noexcept { add({.holds = 1}); }

void Ledger::clear() noexcept {
  ProcessQuarantine& process = process_quarantine();
  const detail::MutexLock lock{process.mutex};
  for (const auto count : kCounts) process.totals.*count -= totals_.*count;
  totals_ = {};
  buffers_.clear();
}

void Ledger::keep_for_good(std::shared_ptr<Ledger> ledger) noexcept {
  ProcessQuarantine& process = process_quarantine();
  const detail::MutexLock lock{process.mutex};
  if (ledger->buffers_.empty()) return;
  ledger->kept_before_ = std::move(process.last_kept);
  process.last_kept = std::move(ledger);
}

}  // namespace detail

QuarantineTotals Quarantine::totals() const {
  const detail::MutexLock lock{process_quarantine().mutex};
  return ledger_->totals_;
}

std::vector<QuarantinedBuffer> Quarantine::buffers() const {
  const detail::MutexLock lock{process_quarantine().mutex};
  return ledger_->buffers_;
}

QuarantineTotals Quarantine::process_totals() {
  ProcessQuarantine& process = process_quarantine();
  const detail::MutexLock lock{process.mutex};
  return process.totals;
}

}  // namespace misfire
