// Notices the host's first use of some bytes, by protecting their pages.
#pragma once

#include <misfire/detail/crash_stack.h>
#include <misfire/launch_report.h>

#include <optional>
#include <utility>

namespace misfire::fake {

/// The first use opens the pages again, and then goes ahead as if nothing had happened. So does a use by the
/// fake itself, which is not noted. A system call on a protected page fails with EFAULT instead.
///
/// It needs a handler for SIGSEGV, which passes every other fault on to the handler that it found. Safe to
/// use from any thread.
class PageGuard {
 public:
  struct Use {
    CUdeviceptr address = 0;
    bool is_write = false;
    bool is_by_this_thread = false;
    const detail::CrashStack* stack = nullptr;  ///< valid as long as the guard
  };

  [[nodiscard]] static std::size_t page_bytes() noexcept;

  /// `pages` are whole, readable and writable, and hold `bytes`. If `has_neighbours`, a use of their other
  /// bytes is stepped over. Nothing if the process has too many guards, or the pages cannot be protected.
  [[nodiscard]] static std::optional<PageGuard> over(AddressRange pages, AddressRange bytes,
                                                     bool has_neighbours) noexcept;
  /// Ends the protection of every guard that has a page of the range. What they have noted stays.
  static void open(AddressRange range) noexcept;
  static void open_all() noexcept { open({0, SIZE_MAX}); }

  PageGuard(PageGuard&& other) noexcept : slot_{std::exchange(other.slot_, nullptr)} {}
  PageGuard& operator=(PageGuard&&) = delete;
  ~PageGuard();

  [[nodiscard]] std::optional<Use> first_use() const noexcept;

  struct Slot;

 private:
  explicit PageGuard(Slot& slot) noexcept : slot_{&slot} {}

  Slot* slot_;
};

}  // namespace misfire::fake
