// The host bytes behind one allocation.
#pragma once

#include "memory/shared_file.h"

#include <misfire/detail/span_map.h>

#include <cstddef>
#include <memory>
#include <vector>

namespace misfire::fake {

/// Takes no host memory until it is touched, and a large one then only for the chunks that are. Every member
/// that may take some throws std::bad_alloc, or HostMemoryExhausted.
class Storage {
 public:
  /// Not zero, so that a program which forgets to initialise memory does not work by luck.
  static constexpr std::byte kPattern{0xa5};
  static constexpr std::size_t kAlignment = 512;
  /// Of memory that others use directly, no more than this starts with the pattern.
  static constexpr std::size_t kMostExposedPattern = std::size_t{16} << 20;

  explicit Storage(std::size_t size) noexcept : size_{size} {}
  /// The bytes that another process has shared.
  explicit Storage(SharedFile file);
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage() = default;

  /// The address of a range that is not empty and lies within the size. It stays valid.
  [[nodiscard]] std::byte* touch(std::size_t offset, std::size_t bytes);

  /// Gives each byte of the range the byte of `word` that its offset picks. Whole chunks that have not been
  /// touched only remember the word.
  void fill(std::size_t offset, std::size_t bytes, std::uint32_t word);

  /// For memory that the host uses directly: fills at least the first `bytes` now, and never the rest.
  [[nodiscard]] std::byte* expose(std::size_t bytes);
  /// Whether nothing else lies on its pages. A small size has that only if it is exposed, and few others are.
  [[nodiscard]] bool has_own_pages() const noexcept { return pages_ || heap_.get_deleter().has_own_pages; }

  /// Sets every byte to zero, which for a large size takes no host memory, and returns the first's address.
  [[nodiscard]] std::byte* clear();

  /// Moves the bytes into a file that other processes can map, unless they are in one. Nothing may write to
  /// them meanwhile. Addresses from `touch` stay valid, but those of a small size stop seeing changes.
  const SharedFile& share(SharedLabel label);
  /// Null unless it is shared.
  [[nodiscard]] const SharedFile* file() const noexcept { return file_.get(); }

 private:
  struct FreeHeap {
    void operator()(std::byte* block) const noexcept;
    bool has_own_pages;
  };
  struct Unmap {
    void operator()(std::byte* pages) const noexcept;
    std::size_t bytes;
  };
  using Pages = std::unique_ptr<std::byte, Unmap>;
  /// What untouched bytes hold. Empty stands for the pattern.
  using Fills = hazards::SpanMap<std::optional<std::uint32_t>>;

  [[nodiscard]] std::byte* data() const noexcept { return pages_ ? pages_.get() : heap_.get(); }
  [[nodiscard]] hazards::Span chunk_span(std::size_t chunk) const noexcept;
  /// The word that an untouched chunk was filled with, if any.
  [[nodiscard]] std::optional<std::uint32_t> fill_of(std::size_t chunk) const;
  void acquire();

  std::size_t size_;
  std::unique_ptr<std::byte, FreeHeap> heap_{nullptr, FreeHeap{false}};
  Pages pages_{nullptr, Unmap{0}};
  std::vector<bool> touched_chunks_;
  /// Whether untouched chunks already hold their bytes, as they must once others can see them.
  bool is_exposed_ = false;
  std::unique_ptr<Fills> fills_;
  std::unique_ptr<SharedFile> file_;
};

}  // namespace misfire::fake
