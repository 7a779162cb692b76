// The Runtime API, written over a driver table. docs/runtime-api.md says how it behaves.
#pragma once

#include <misfire/detail/cudart_linkage.h>
#include <misfire/driver.h>

#include <string_view>

namespace misfire::cudart {

/// What the library needs of the process around it.
struct Host {
  /// The table that a call goes to. It is not asked for until the program makes one.
  const Driver& (*table)();
  /// Takes the stack of a call that is yet to be made.
  void (*capture_site)(CallSite& site);
  /// Hears of a call that the library does not serve.
  void (*on_refusal)(std::string_view message);
};

/// A process has one runtime, so every call must give the same host.
[[nodiscard]] const detail::CudartLinkage& linkage(const Host& host) noexcept;

/// Starts afresh, for a table that now leads to another driver. No call may be under way.
void forget_driver() noexcept;

/// Clears every thread's last error, and tries again to start the driver if that had failed.
void forget_errors() noexcept;

/// Whether the library has an answer of its own or the driver's for this runtime entry point, and not a
/// refusal.
[[nodiscard]] bool is_served(Entry entry);

}  // namespace misfire::cudart
