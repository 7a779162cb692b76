// Runs a launch's clusters on several threads, with exactly the result of running them in order.
//
// The threads work in rounds. During one, global memory does not change, since each thread holds its stores
// back. The stores are made only if no thread has written a byte that another has touched. Otherwise the
// round leaves no trace, as it does after a fault, an atomic in global memory, a reading of the clock or a
// call of the driver's functions. The launch then goes on from the same place on one thread.
#pragma once

#include "running/grid.h"

#include <atomic>
#include <barrier>
#include <mutex>

namespace misfire::ptx {

class Crew {
 public:
  /// `cluster_cost` is about how many instructions a cluster takes.
  Crew(Grid& grid, unsigned threads, std::uint64_t cluster_cost);
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

  /// Runs clusters from number `next` on for some rounds, and moves `next` past them. False if the rest have
  /// to run in order. No thread outlives the call.
  [[nodiscard]] bool run(std::uint64_t& next);

 private:
  class Member;

  void work(unsigned index, std::barrier<>& together);
  void run_clusters(Member& member);
  /// Calls `visit(origin, pages)` for this thread's share of the pages that the round has touched.
  template <class Visit>
  void for_each_page(unsigned index, Visit visit) const;
  /// Runs the step, and ends the crew's work if it throws.
  template <class Step>
  void attempt(Step step) noexcept;

  Grid& grid_;
  /// Guards the grid's memory and device during a round.
  std::mutex mutex_;
  std::vector<std::unique_ptr<Member>> members_;
  /// How many clusters a thread takes at once.
  std::uint64_t batch_;
  /// Of the threads that could be started.
  unsigned working_ = 1;
  std::atomic<std::uint64_t> unclaimed_{0};
  std::atomic<bool> is_round_full_{false};
  std::atomic<bool> needs_order_{false};
  std::atomic<bool> lacks_memory_{false};
  /// These two change between rounds.
  std::uint64_t finished_ = 0;
  bool goes_on_ = true;
};

}  // namespace misfire::ptx
