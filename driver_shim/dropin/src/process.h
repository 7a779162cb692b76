// The one table of this process, made as the command ordered.
#pragma once

#include <misfire/detail/journal_writer.h>
#include <misfire/driver.h>

#include <atomic>
#include <string_view>

namespace misfire::dropin {

/// Null until the first call. It is never destroyed, since exit handlers and other threads may still call.
inline std::atomic<const Driver*> started_driver{nullptr};

/// Ends the process with status 125 if its orders cannot be carried out.
[[nodiscard]] const Driver& start_driver();

[[nodiscard]] inline const Driver& own_driver() {
  const Driver* driver = started_driver.load(std::memory_order_acquire);
  return driver != nullptr ? *driver : start_driver();
}

/// As in `misfire_control`. They do nothing unless the run's orders wait for a span.
void begin_span() noexcept;
[[nodiscard]] CUresult end_span() noexcept;

/// Writes a line to standard error and to the journal, unless it has been said before.
void tell_user(std::string_view message);

/// Does that for a call that the fake does not serve, and has it go into the report.
void tell_of_refusal(std::string_view message, detail::Remark kind = detail::Remark::refusal);

/// Null in a process that has yet to call the driver, a forked child too. A signal handler may ask.
[[nodiscard]] detail::JournalWriter* existing_journal() noexcept;

}  // namespace misfire::dropin
