// Who may call the driver, and when. This is synchronisation alone: the gate knows no driver.
#pragma once

#include <misfire/detail/mutex.h>
#include <misfire/runtime/error.h>

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <optional>

namespace misfire::detail {

/// Healthy operations pass side by side, for one atomic operation on the way in and one on the way out.
/// The gate is closed while any thread is recovering, and refuses everyone once poisoned.
class Gate {
 public:
  /// One operation's stay inside the gate.
  class Pass {
   public:
    /// Blocks while the gate is closed. Recovery waits for a `counted` pass to end.
    Pass(Gate& gate, bool counted) noexcept;
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;
    ~Pass();

    [[nodiscard]] bool admitted() const noexcept { return admitted_; }

    /// Publishes a failure: closes the gate until this pass ends, and returns once every submission that
    /// was admitted has been made. A pass stops counting as it closes, so two that fail at once do not wait
    /// for each other.
    void close_and_drain() noexcept;

   private:
    Gate& gate_;
    bool admitted_ = false;
    std::uint64_t share_ = 0;  ///< what this pass has added to the gate's state
  };

  /// One-way. The first cause is kept.
  void poison(const Error& cause) noexcept;

  [[nodiscard]] bool is_poisoned() const noexcept { return (state_.load() & kPoisoned) != 0; }
  [[nodiscard]] std::optional<Error> cause() const noexcept { return is_poisoned() ? cause_ : std::nullopt; }

  /// StatePoisoned, with the first cause, once poisoned.
  [[nodiscard]] Status health() const noexcept {
    if (is_poisoned()) return fail(*refusal_);
    return {};
  }

 private:
  static constexpr std::uint64_t kSubmission = 1;
  static constexpr std::uint64_t kRecovery = std::uint64_t{1} << 32;
  static constexpr std::uint64_t kPoisoned = std::uint64_t{1} << 63;
  static constexpr std::uint64_t kSubmissions = kRecovery - 1;
  static constexpr std::uint64_t kRecoveries = kPoisoned - kRecovery;

  template <class Condition>
  void sleep_until(Condition condition) noexcept;
  void wake_all() noexcept;

  /// The poison bit, the count of recovering threads and the count of submissions under way.
  std::atomic<std::uint64_t> state_{0};
  /// Orders sleepers with wakers, and the writers of the two errors below.
  Mutex mutex_;
  std::condition_variable changed_;
  /// Written once, before the poison bit is set, and read only after it is seen.
  std::optional<Error> cause_;
  std::optional<Error> refusal_;
};

}  // namespace misfire::detail
