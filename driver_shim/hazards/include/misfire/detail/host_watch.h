// Sees the host write to pinned memory that queued work uses, by keeping a copy to compare with.
#pragma once

#include <misfire/detail/span_map.h>

#include <cstddef>
#include <cstdlib>
#include <list>
#include <memory>
#include <vector>

namespace misfire::hazards {

/// For one allocation, by offsets into it. Reads, and writes of the same value, cannot be seen. Not
/// thread-safe.
class HostWatch {
 public:
  struct Use {
    Span span;
    /// What the host has changed since the use began.
    std::vector<Span> changed;
    std::uint64_t era = 0;
  };
  using Handle = std::list<Use>::iterator;

  /// The copy takes host memory only where it is used. Throws std::bad_alloc.
  HostWatch(const std::byte* bytes, std::size_t size);

  /// Work has been queued that uses, or may use, the span.
  [[nodiscard]] Handle begin(Span span);
  void end(Handle use) noexcept;

  /// Holds all the uses that are still watched.
  [[nodiscard]] Span hull() const noexcept { return hull_; }
  /// The uses so far keep the changes that have been seen, and get no more.
  void stop_watching() noexcept;
  /// As `stop_watching`, and those changes no longer count.
  void excuse_changes() noexcept;
  [[nodiscard]] bool is_excused(const Use& use) const noexcept { return use.era < first_unexcused_era_; }

  /// Puts what has changed in the span down to the host.
  void compare(Span span);
  /// Takes what is in the span now for right, since ordered work wrote it.
  void accept(Span span) noexcept;

 private:
  struct Free {
    void operator()(std::byte* memory) const noexcept { std::free(memory); }
  };

  const std::byte* bytes_;
  std::unique_ptr<std::byte[], Free> copy_;
  std::list<Use> uses_;
  Span hull_;
  /// Uses of an earlier one are not watched.
  std::uint64_t era_ = 0;
  std::uint64_t first_unexcused_era_ = 0;
};

}  // namespace misfire::hazards
