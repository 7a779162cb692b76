// Host memory that runs out on request.
#pragma once

#include <misfire/detail/mutex.h>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory_resource>

namespace misfire {

/// A memory resource over the heap, whose allocations fail when you say so. Give it to the code under test,
/// such as in `ContextOptions::host_memory`, and let it outlive that code. Safe to use from any thread.
class FailingMemory final : public std::pmr::memory_resource {
 public:
  /// The `nth` allocation from now, counting from 1, throws std::bad_alloc. Later ones succeed.
  void fail_at(std::uint64_t nth = 1) noexcept { arm(nth, nth); }
  /// The `nth` allocation from now throws std::bad_alloc, and so do all later ones, until `recover`.
  void fail_from(std::uint64_t nth = 1) noexcept { arm(nth, kNever); }
  /// Lets every allocation succeed again.
  void recover() noexcept { arm(kNever, 0); }

  /// How many allocations were asked for, failed ones included.
  [[nodiscard]] std::uint64_t allocations() const noexcept;
  /// How many of them failed.
  [[nodiscard]] std::uint64_t failures() const noexcept;
  /// The bytes that have been allocated and not yet given back.
  [[nodiscard]] std::size_t bytes_in_use() const noexcept;
  /// Whether a failure was asked for and has yet to happen.
  [[nodiscard]] bool is_waiting_to_fail() const noexcept;

 private:
  static constexpr std::uint64_t kNever = std::numeric_limits<std::uint64_t>::max();

  void arm(std::uint64_t first, std::uint64_t last) noexcept;
  void* do_allocate(std::size_t bytes, std::size_t alignment) override;
  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override;
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }

  mutable detail::Mutex mutex_;
  std::uint64_t allocations_ MISFIRE_GUARDED_BY(mutex_) = 0;
  std::uint64_t failures_ MISFIRE_GUARDED_BY(mutex_) = 0;
  std::size_t bytes_in_use_ MISFIRE_GUARDED_BY(mutex_) = 0;
  std::uint64_t since_armed_ MISFIRE_GUARDED_BY(mutex_) = 0;
  std::uint64_t first_to_fail_ MISFIRE_GUARDED_BY(mutex_) = kNever;
  std::uint64_t last_to_fail_ MISFIRE_GUARDED_BY(mutex_) = 0;
};

}  // namespace misfire
