#include "memory/pageable.h"

#include <pthread.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <optional>

namespace misfire::fake {
namespace pageable {
namespace {

/// A bad address gives EFAULT, and no signal.
bool peek(std::uint64_t address, std::span<std::byte> to) noexcept {
  const iovec local{to.data(), to.size()};
  const iovec remote{reinterpret_cast<void*>(address), to.size()};
  return process_vm_readv(getpid(), &local, 1, &remote, 1, 0) == std::ssize(to);
}

std::optional<std::uint64_t> word_at(std::uint64_t address) noexcept {
  std::uint64_t word = 0;
  return peek(address, std::as_writable_bytes(std::span{&word, 1})) ? std::optional{word} : std::nullopt;
}

bool is_unmapped(std::uint64_t address) noexcept {
  std::byte byte{};
  return !peek(address, {&byte, 1}) && errno == EFAULT;
}

// In glibc's heap, the word before a block has its size with that word. The lowest bit of the next block's
// says whether this one is in use, but for small free blocks, whose second word is the same random key.
constexpr std::uint64_t kWord = 8;
constexpr std::uint64_t kBlockUnit = 16;

std::uint64_t block_size_at(std::uint64_t address) noexcept {
  return word_at(address - kWord).value_or(0) & ~(kWord - 1);
}

bool is_in_use(std::uint64_t address, std::uint64_t size) noexcept {
  static const std::uint64_t key = [] {
    void* volatile block = std::malloc(kBlockUnit);
    const auto start = reinterpret_cast<std::uintptr_t>(block);
    std::free(block);
    return word_at(start + kWord).value_or(0);
  }();
  return (word_at(address + size - kWord).value_or(1) & 1) != 0 &&
         (key == 0 || word_at(address + kWord) != key);
}

bool is_on_dead_stack(AddressRange range, std::uint64_t live_stack) noexcept {
  constexpr std::uint64_t kNear = std::uint64_t{1} << 20;
  pthread_attr_t attributes;
  if (live_stack - range.address > kNear || range.address >= live_stack ||
      pthread_getattr_np(pthread_self(), &attributes) != 0)
    return false;
  void* lowest = nullptr;
  std::size_t bytes = 0;
  pthread_attr_getstack(&attributes, &lowest, &bytes);
  pthread_attr_destroy(&attributes);
  const AddressRange stack{reinterpret_cast<std::uintptr_t>(lowest), bytes};
  return stack.contains(range.address) && stack.contains(live_stack);
}

}  // namespace
}  // namespace pageable

PageableSource::PageableSource(AddressRange range) noexcept : range_{range} {
  using namespace pageable;
  constexpr std::uint64_t kIsMapped = 2;
  const std::uint64_t size = range.address % kBlockUnit == 0 ? block_size_at(range.address) : 0;
  is_heap_block_ =
      size % kBlockUnit == 0 && size >= 2 * kBlockUnit && size - kWord - range.bytes < 2 * kBlockUnit &&
      (word_at(range.address - kWord).value_or(0) & kIsMapped) == 0 && is_in_use(range.address, size);
}

PageableSource::State PageableSource::state(const void* live_stack) const noexcept {
  using namespace pageable;
  if (range_.bytes == 0) return State::alive;
  if (is_unmapped(range_.address) || is_unmapped(range_.address + range_.bytes - 1)) return State::unmapped;
  if (!is_heap_block_)
    return is_on_dead_stack(range_, reinterpret_cast<std::uintptr_t>(live_stack)) ? State::freed
                                                                                  : State::alive;
  const std::uint64_t size = block_size_at(range_.address);
  return size >= range_.bytes + kWord && is_in_use(range_.address, size) ? State::alive : State::freed;
}

bool PageableSource::read(std::span<std::byte> to) const noexcept {
  return pageable::peek(range_.address, to);
}

}  // namespace misfire::fake
