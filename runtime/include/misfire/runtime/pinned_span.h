#pragma once

#include <misfire/runtime/detail/lease.h>

#include <cstddef>
#include <span>

namespace misfire {

/// A view of a PinnedBuffer or of a part of one, for copies that do not wait. The buffer remembers a copy
/// that is queued on the view, so the view must not outlive it. Queue copies on one buffer from one thread at
/// a time.
class PinnedSpan {
 public:
  /// An empty span, which belongs to every context.
  PinnedSpan() = default;

  [[nodiscard]] std::span<std::byte> bytes() const noexcept { return bytes_; }
  [[nodiscard]] std::size_t size() const noexcept { return bytes_.size(); }

  /// Views a part. Fails with InvalidArgument unless the range lies inside this one.
  [[nodiscard]] Result<PinnedSpan> subspan(std::size_t offset, std::size_t bytes) const noexcept;

 private:
  friend class PinnedBuffer;
  friend class Stream;

  std::span<std::byte> bytes_;
  const detail::PoolState* pool_ = nullptr;
  detail::Block* block_ = nullptr;
};

}  // namespace misfire
