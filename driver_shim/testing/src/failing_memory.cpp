#include <misfire/testing/failing_memory.h>

#include <new>

namespace misfire {

void FailingMemory::arm(std::uint64_t first, std::uint64_t last) noexcept {
  const detail::MutexLock lock{mutex_};
  since_armed_ = 0;
  first_to_fail_ = first;
  last_to_fail_ = last;
}

std::uint64_t FailingMemory::allocations() const noexcept {
  const detail::MutexLock lock{mutex_};
  return allocations_;
}

std::uint64_t FailingMemory::failures() const noexcept {
  const detail::MutexLock lock{mutex_};
  return failures_;
}

std::size_t FailingMemory::bytes_in_use() const noexcept {
  const detail::MutexLock lock{mutex_};
  return bytes_in_use_;
}

bool FailingMemory::is_waiting_to_fail() const noexcept {
  const detail::MutexLock lock{mutex_};
  return first_to_fail_ != kNever && since_armed_ < first_to_fail_;
}

void* FailingMemory::do_allocate(std::size_t bytes, std::size_t alignment) {
  const detail::MutexLock lock{mutex_};
  ++allocations_;
  if (++since_armed_ >= first_to_fail_ && since_armed_ <= last_to_fail_) {
    ++failures_;
    throw std::bad_alloc{};
  }
  void* block = std::pmr::new_delete_resource()->allocate(bytes, alignment);
  bytes_in_use_ += bytes;
  return block;
}

void FailingMemory::do_deallocate(void* block, std::size_t bytes, std::size_t alignment) {
  std::pmr::new_delete_resource()->deallocate(block, bytes, alignment);
  const detail::MutexLock lock{mutex_};
  bytes_in_use_ -= bytes;
}

}  // namespace misfire
