// The stores of blocks that run ahead of their turn, which reach memory only once that has proved harmless.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

namespace misfire::ptx {

/// Thrown when a block that runs ahead does something whose result may depend on the order of blocks.
struct NeedsItsTurn {};

class HeldStores {
 public:
  /// Room for the new value of those bytes. It stays where it is.
  [[nodiscard]] std::byte* add(std::byte* target, std::size_t bytes) {
    if (used_ + bytes > kMostBytes || stores_.size() == kMostBytes / sizeof(Store)) throw NeedsItsTurn{};
    if (!stores_.empty() && stores_.back().target + stores_.back().bytes == target) {
      stores_.back().bytes += bytes;
    } else {
      stores_.push_back({target, bytes});
    }
    used_ += bytes;
    return &values_[used_ - bytes];
  }

  /// The value that a recent store gave to all of those bytes.
  [[nodiscard]] std::byte* find(const std::byte* target, std::size_t bytes) const;

  [[nodiscard]] std::size_t bytes_held() const noexcept { return used_ + stores_.size() * sizeof(Store); }
  /// Makes the stores, in their order, and forgets them.
  void apply() noexcept;

 private:
  static constexpr std::size_t kMostBytes = std::size_t{8} << 20;

  struct Store {
    std::byte* target;
    std::size_t bytes;
  };

  std::vector<Store> stores_;
  /// One after another. What is never used takes no memory.
  std::unique_ptr<std::byte[]> values_ = std::make_unique_for_overwrite<std::byte[]>(kMostBytes);
  std::size_t used_ = 0;
};

}  // namespace misfire::ptx
