// The host bytes behind one allocation.
#pragma once

#include <cstddef>
#include <vector>

namespace misfire::fake {

/// Takes no host memory until it is touched, and a large one then only for the chunks that are.
class Storage {
 public:
  /// Not zero, so that a program which forgets to initialise memory does not work by luck.
  static constexpr std::byte kPattern{0xa5};
  static constexpr std::size_t kAlignment = 512;

  explicit Storage(std::size_t size) noexcept : size_{size} {}
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  /// The address of a range that is not empty and lies within the size. It stays valid. Throws
  /// std::bad_alloc.
  [[nodiscard]] std::byte* touch(std::size_t offset, std::size_t bytes);

  /// For memory that the host uses directly: fills at least the first `bytes` now, and never the rest.
  [[nodiscard]] std::byte* expose(std::size_t bytes);

  /// Sets every byte to zero, which for a large size takes no host memory, and returns the first's address.
  [[nodiscard]] std::byte* clear();

 private:
  [[nodiscard]] bool is_mapped() const noexcept;
  void acquire();

  std::size_t size_;
  std::byte* data_ = nullptr;
  std::vector<bool> filled_chunks_;
};

}  // namespace misfire::fake
