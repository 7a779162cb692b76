// The global memory that one launch has reached, and what it did there.
#pragma once

#include "running/byte_set.h"

#include <map>

namespace misfire::ptx {

struct Page {
  [[nodiscard]] bool holds(std::uint64_t address, std::size_t bytes) const noexcept {
    return address - range.address < range.bytes && address - range.address + bytes <= range.bytes;
  }
  /// How many of the bytes neither this launch nor anything before it has written.
  [[nodiscard]] std::size_t count_unwritten(std::size_t offset, std::size_t bytes) const noexcept {
    return has_unwritten ? unwritten.count_without(writes, offset, bytes) : 0;
  }

  Range range;
  std::byte* data = nullptr;
  bool is_writable = false;
  bool has_unwritten = false;
  bool is_host_visible = false;
  ByteSet reads;
  ByteSet writes;
  ByteSet unwritten;
  ByteSet synchronised;
  ByteSet flags_read;
};

class GlobalMemory {
 public:
  explicit GlobalMemory(Device& device) noexcept : device_{device} {}

  /// The page that holds all of these bytes, or null. `user` tells instructions apart, so that two which use
  /// small neighbouring allocations do not take each other's place in the cache.
  [[nodiscard]] Page* find(std::uint64_t address, std::size_t bytes, std::uint32_t user) {
    Page*& cached = cache_[(address / Device::kPageBytes + user) % cache_.size()];
    if (cached != nullptr && cached->holds(address, bytes)) return cached;
    cached = look_up(address);
    return cached != nullptr && cached->holds(address, bytes) ? cached : nullptr;
  }

  /// Whether any page so far is one that other threads may use at the same time.
  [[nodiscard]] bool is_shared_with_host() const noexcept { return !host_pages_.empty(); }
  [[nodiscard]] bool has_written_to_host() const noexcept;
  void report(Outcome& outcome) const;

 private:
  [[nodiscard]] Page* look_up(std::uint64_t address);

  Device& device_;
  std::map<std::uint64_t, Page> pages_;
  std::vector<const Page*> host_pages_;
  std::array<Page*, 256> cache_{};
};

}  // namespace misfire::ptx
