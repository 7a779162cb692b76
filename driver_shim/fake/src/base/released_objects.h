// What has been released, so that a late use can be told from a wild one.
#pragma once

#include "base/callers.h"

#include <list>
#include <map>
#include <memory>

namespace misfire::fake {

/// Memory, or a handle. A handle counts as one byte.
struct ReleasedObject {
  std::uint64_t address = 0;
  std::size_t bytes = 1;
  Actor created = Actor::unknown;
  Actor released = Actor::unknown;
  /// It was not released itself, but ended with its context.
  bool went_with_context = false;
  /// Its address is a pool's, and may soon be released again.
  bool may_repeat = false;
  /// Keeps a host address from being used again.
  std::shared_ptr<const void> host_memory;
};

/// Keeps a bounded number of the latest, however long the program runs.
class ReleasedObjects {
 public:
  void add(ReleasedObject object);
  /// The addresses are in use again.
  void forget(std::uint64_t address, std::size_t bytes);
  /// Null if it was never released, or too long ago.
  [[nodiscard]] const ReleasedObject* find(std::uint64_t address) const;

  /// What is added while this lives goes with its context.
  class EndingContext {
   public:
    explicit EndingContext(ReleasedObjects& objects) noexcept : flag_{objects.is_ending_context_ = true} {}
    EndingContext(const EndingContext&) = delete;
    EndingContext& operator=(const EndingContext&) = delete;
    ~EndingContext() { flag_ = false; }

   private:
    bool& flag_;
  };

 private:
  std::map<std::uint64_t, ReleasedObject> objects_;
  /// How often each address that may repeat is in `order_`.
  std::map<std::uint64_t, std::size_t> repeats_;
  /// Oldest first. Those of host memory have a list of their own, since they cost more to keep.
  std::list<std::uint64_t> order_;
  std::list<std::pair<std::uint64_t, std::size_t>> host_order_;
  std::size_t host_bytes_ = 0;
  bool is_ending_context_ = false;
};

}  // namespace misfire::fake
