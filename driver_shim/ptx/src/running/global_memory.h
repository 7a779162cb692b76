// The global memory that one launch has reached, and what it did there.
#pragma once

#include "running/byte_set.h"
#include "running/held_stores.h"

#include <functional>
#include <map>

namespace misfire::ptx {

/// Where the blocks of a cooperative launch find the word at which they meet. No allocation is this high.
inline constexpr std::uint64_t kGridWorkspace = std::uint64_t{0x7f} << 56;

struct Page {
  explicit Page(const Device::Piece& piece);

  [[nodiscard]] bool holds(std::uint64_t address, std::size_t bytes) const noexcept {
    return address - range.address < range.bytes && address - range.address + bytes <= range.bytes;
  }
  /// False if this launch or something before it has certainly written all of the bytes.
  [[nodiscard]] bool may_be_unwritten(std::size_t offset, std::size_t bytes) const noexcept {
    const Page& known = origin != nullptr ? *origin : *this;
    return known.unwritten.has_any(offset, bytes) && !writes.has_all(offset, bytes) &&
           !known.writes.has_all(offset, bytes);
  }
  /// Whether nothing has written any of them.
  [[nodiscard]] bool is_unwritten(std::size_t offset, std::size_t bytes) const noexcept {
    const Page& known = origin != nullptr ? *origin : *this;
    return known.unwritten.has_all(offset, bytes) && !writes.has_any(offset, bytes) &&
           !known.writes.has_any(offset, bytes);
  }

  Range range;
  std::byte* data;
  bool is_writable;
  bool has_unwritten;
  bool is_host_visible;
  bool has_volatile_store = false;
  /// For blocks that run ahead: the launch's own record of the page.
  Page* origin = nullptr;
  ByteSet reads{range.bytes};
  ByteSet writes{range.bytes};
  ByteSet unwritten{range.bytes};
  ByteSet synchronised{range.bytes};
  ByteSet flags_read{range.bytes};
  /// The words of 4 and of 8 bytes that an atomic has added to. Another addition has nothing new to record.
  std::array<ByteSet, 2> updated{ByteSet{range.bytes}, ByteSet{range.bytes}};
};

class GlobalMemory {
 public:
  using Origins = std::function<Page*(std::uint64_t address)>;

  explicit GlobalMemory(Device& device) noexcept : device_{device} {}

  /// From now on it is for blocks that run ahead: it gets its pages from `origins`, and holds stores back.
  void run_ahead(Origins origins);
  [[nodiscard]] bool is_ahead() const noexcept { return held_ != nullptr; }

  /// The page that holds all of these bytes, or null. `user` tells instructions apart, so that two which use
  /// small neighbouring allocations do not take each other's place in the cache.
  [[nodiscard]] Page* find(std::uint64_t address, std::size_t bytes, std::uint32_t user) {
    Page* const cached = cache_place(address, user);
    return cached != nullptr && cached->holds(address, bytes) ? cached : find_uncached(address, bytes, user);
  }

  // Each records the access, and gives the bytes to use for it.
  [[nodiscard]] std::byte* read(Page& page, std::size_t offset, std::size_t bytes) {
    page.reads.add(offset, bytes);
    if (held_ && page.writes.has_any(offset, bytes)) return held_->find(page.data + offset, bytes);
    return page.data + offset;
  }
  [[nodiscard]] std::byte* write(Page& page, std::size_t offset, std::size_t bytes) {
    page.writes.add(offset, bytes);
    return held_ ? held_->add(page.data + offset, bytes) : page.data + offset;
  }

  /// Whether any page so far is one that other threads may use at the same time.
  [[nodiscard]] bool is_shared_with_host() const noexcept { return !host_pages_.empty(); }
  [[nodiscard]] bool has_written_to_host() const noexcept;
  void report(Outcome& outcome, std::size_t most_ranges) const;

  // These are for blocks that run ahead.

  [[nodiscard]] const std::map<std::uint64_t, Page>& pages() const noexcept { return pages_; }
  [[nodiscard]] HeldStores& held_stores() const noexcept { return *held_; }
  void forget_pages() noexcept;

 private:
  [[nodiscard]] Page*& cache_place(std::uint64_t address, std::uint32_t user) noexcept {
    return cache_[(address / Device::kPageBytes + user) & cache_mask_];
  }
  [[nodiscard]] Page* find_uncached(std::uint64_t address, std::size_t bytes, std::uint32_t user);
  [[nodiscard]] Page* look_up(std::uint64_t address);

  Device& device_;
  Origins origins_;
  std::unique_ptr<HeldStores> held_;
  std::map<std::uint64_t, Page> pages_;
  std::vector<const Page*> host_pages_;
  /// It grows with the number of pages.
  std::vector<Page*> cache_ = std::vector<Page*>(64);
  std::size_t cache_mask_ = cache_.size() - 1;
  alignas(16) std::array<std::byte, 16> workspace_{};
};

}  // namespace misfire::ptx
