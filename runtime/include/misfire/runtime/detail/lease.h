#pragma once

#include <misfire/runtime/error.h>

#include <utility>

namespace misfire::detail {

struct Block;
class PoolState;

/// A block on loan from a pool. It goes back when the lease ends, and the pool lives until then.
class Lease {
 public:
  Lease() = default;
  Lease(PoolState& pool, Block& block, std::size_t size) noexcept
      : pool_{&pool}, block_{&block}, size_{size} {}
  Lease(Lease&& other) noexcept { swap(other); }
  Lease& operator=(Lease other) noexcept {
    swap(other);
    return *this;
  }
  ~Lease() {
    if (pool_ != nullptr) drop();
  }

  [[nodiscard]] Status end();

  /// For a block whose work may be on any stream: it will wait for all that the context has been given so
  /// far.
  void await_whole_context() const noexcept;

  /// Both are null for an empty lease.
  [[nodiscard]] const PoolState* pool() const noexcept { return pool_; }
  [[nodiscard]] Block* block() const noexcept { return block_; }
  /// What was asked for. The block can be larger.
  [[nodiscard]] std::size_t size() const noexcept { return size_; }

 private:
  void drop() noexcept;
  void swap(Lease& other) noexcept {
    std::swap(pool_, other.pool_);
    std::swap(block_, other.block_);
    std::swap(size_, other.size_);
  }

  PoolState* pool_ = nullptr;
  Block* block_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace misfire::detail
