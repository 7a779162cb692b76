#pragma once

#include <misfire/detail/mutex.h>
#include <misfire/runtime/pool.h>

#include <map>
#include <optional>

namespace misfire::detail {

/// The part of PoolResource that needs none of CCCL's headers: it keeps a pool's buffers while their
/// addresses are lent.
class AddressPool {
 public:
  /// What the driver promises of every allocation.
  static constexpr std::size_t kAlignment = 256;

  explicit AddressPool(Pool pool) noexcept;
  AddressPool(const AddressPool&) = delete;
  AddressPool& operator=(const AddressPool&) = delete;
  ~AddressPool();

  [[nodiscard]] Result<void*> take(std::size_t bytes, std::size_t alignment, std::optional<CUstream> stream);
  void give_back(void* memory, std::optional<CUstream> stream) noexcept;

 private:
  [[nodiscard]] std::optional<PooledBuffer> end_loan(void* memory) noexcept;

  const Pool pool_;
  Mutex mutex_;
  std::pmr::map<void*, PooledBuffer> lent_ MISFIRE_GUARDED_BY(mutex_);
};

}  // namespace misfire::detail
