// What the hazard checker knows of one allocation's bytes.
#pragma once

#include "memory/page_guard.h"

#include <misfire/detail/history.h>
#include <misfire/detail/host_watch.h>

#include <memory>
#include <span>

namespace misfire::fake {

/// By offsets into the allocation. Mappings of the same memory share one.
struct Shadow {
  hazards::History history;
  /// For a stream-ordered allocation, the work that its stream already had. That may still use the bytes.
  hazards::Stamp usable_after;
  /// Kept only for memory that the host cannot write to.
  hazards::SpanMap<bool> is_written;
  /// For pinned memory, once work has been queued on it.
  std::unique_ptr<hazards::HostWatch> watch;
  bool is_in_watch_list = false;
  /// How many unfinished launches have reached it. What they write cannot be told from what the host does.
  unsigned launches = 0;
};

/// Pinned bytes that one queued operation uses, or may use.
class Watched {
 public:
  Watched(std::shared_ptr<Shadow> shadow, std::uint64_t base, hazards::Span span)
      : shadow_{std::move(shadow)}, base_{base}, use_{shadow_->watch->begin(span)} {}
  Watched(Watched&&) noexcept = default;
  Watched& operator=(Watched&&) = delete;
  ~Watched() {
    if (shadow_) shadow_->watch->end(use_);
  }

  void compare() const {
    PageGuard::open({base_ + use_->span.start, use_->span.size()});
    if (shadow_->launches == 0) shadow_->watch->compare(use_->span);
  }
  /// The address of the allocation.
  [[nodiscard]] std::uint64_t base() const noexcept { return base_; }
  [[nodiscard]] std::span<const hazards::Span> changed() const noexcept {
    return shadow_->watch->is_excused(*use_) ? std::span<const hazards::Span>{} : use_->changed;
  }

 private:
  std::shared_ptr<Shadow> shadow_;
  std::uint64_t base_;
  hazards::HostWatch::Handle use_;
};

}  // namespace misfire::fake
