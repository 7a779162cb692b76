// The little that belongs to the process and its threads, and not to any one fake.
#pragma once

#include <cstdint>
#include <memory>

namespace misfire::fake {

struct SharedState;

/// Unlike std::thread::id, never given to a second thread.
using ThreadId = std::uint64_t;

[[nodiscard]] ThreadId this_thread() noexcept;

/// Expires when its thread ends, after the destructors of the thread's variables, which may call the driver.
/// That of a thread which calls `exit` lasts through the exit handlers.
using ThreadLife = std::weak_ptr<const void>;

[[nodiscard]] ThreadLife this_thread_life();
/// How many lives have expired.
[[nodiscard]] std::uint64_t ended_threads() noexcept;

/// Starts at 1, and is higher in a child forked after `watch_forks`.
[[nodiscard]] unsigned process_generation() noexcept;
void watch_forks();

/// Marks this thread as running queued work, from which driver calls are not permitted.
class InsideWork {
 public:
  /// A stand-in runs under the fake's lock, and a host function without it.
  enum class Kind { device, host_function };

  InsideWork(const SharedState& fake, Kind kind) noexcept;
  InsideWork(const InsideWork&) = delete;
  InsideWork& operator=(const InsideWork&) = delete;
  ~InsideWork();

  [[nodiscard]] static bool of(const SharedState& fake) noexcept { return find(fake) != nullptr; }
  [[nodiscard]] static bool of_any() noexcept;
  /// Whether this thread is inside a kernel or a copy of that fake, and so has its lock already.
  [[nodiscard]] static bool has_lock_of(const SharedState& fake) noexcept {
    const InsideWork* work = find(fake);
    return work != nullptr && work->kind_ == Kind::device;
  }

 private:
  [[nodiscard]] static const InsideWork* find(const SharedState& fake) noexcept;

  const SharedState* fake_;
  Kind kind_;
  const InsideWork* outer_;
};

}  // namespace misfire::fake
