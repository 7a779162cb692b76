// Follows which work is sure to come before which, and so which bytes are free of races.
#pragma once

#include "objects.h"

#include <deque>

namespace misfire::sequences {

/// What a piece of work does to memory. Either may be null.
struct Access {
  Buffer* written = nullptr;
  Buffer* read = nullptr;
};

class Ordering {
 public:
  Ordering(std::deque<Stream>& streams, std::deque<Buffer>& buffers) : streams_{streams}, buffers_{buffers} {}

  /// What is over before the stream's next piece of work starts.
  [[nodiscard]] WorkSet before_next(const Stream& stream) const;
  [[nodiscard]] WorkSet all_work_of(const Context& context) const;
  [[nodiscard]] bool is_over(const WorkSet& work) const { return covers(over_, work); }
  [[nodiscard]] bool is_capturing() const;

  /// Each of these follows a call that succeeded.
  void queued(Stream& stream, Access access = {});
  void queued(Context& context) { context.own_work.set(next_work_++); }
  void added_node(Access access, const Stream* capturing = nullptr);
  void launched_graph(Stream& stream);
  void waited_for(const WorkSet& work) { over_ |= work; }
  /// After this, nodes that were captured one behind the other may run in any order, or twice.
  void rearranged_nodes() { are_chains_intact_ = false; }

 private:
  void raced_on(Buffer& buffer);

  std::deque<Stream>& streams_;
  std::deque<Buffer>& buffers_;
  WorkSet over_;
  std::size_t next_work_ = 0;
  bool are_chains_intact_ = true;
};

}  // namespace misfire::sequences
