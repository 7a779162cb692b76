// Which accesses of a cluster's threads come before which, whatever order the hardware runs them in.
#pragma once

#include "running/code.h"

namespace misfire::ptx {

/// Threads run one at a time, so one count orders all that they do. It moves on whenever something that
/// came before may become known to another thread, and starts at 1.
using Moment = std::uint64_t;

/// Warps are numbered through the cluster. Only lanes that meet within a warp are told apart: anywhere else,
/// what one lane does counts for its whole warp. That can hide a race, and never makes one up.
class ThreadOrder {
 public:
  /// Stands for a barrier of any kind.
  enum class Gate : std::uint64_t {};

  explicit ThreadOrder(unsigned warps);

  /// Those lanes have met. `are_all` if no others are alive.
  void meet(unsigned warp, Mask lanes, bool are_all, Moment now);
  /// Whoever passes the gate from now on comes after all that the warp has done or knows.
  void arrive(unsigned warp, Gate gate, Moment now);
  void pass(unsigned warp, Gate gate);
  void forget(Gate gate);

  void read_flag(unsigned warp, Moment now) noexcept { known_[warp].back() = now; }
  /// The latest moment at which the warp, or one that it comes after, read a flag.
  [[nodiscard]] Moment last_flag_read(unsigned warp) const noexcept { return known_[warp].back(); }

  /// Those of the lanes of warp `earlier` whose access at that moment does not come before the thread's next.
  [[nodiscard]] Mask unordered(unsigned warp, unsigned lane, unsigned earlier, Mask lanes,
                               Moment then) const noexcept;

 private:
  /// For each warp, up to when its accesses are known; and then `last_flag_read`.
  using Knowledge = std::vector<Moment>;
  using OfLanes = std::array<Moment, kLanes>;

  std::vector<Knowledge> known_;
  /// For each warp, what each lane knows of the others. It is empty until only some of them have met.
  std::vector<std::vector<OfLanes>> known_in_warp_;
  std::unordered_map<Gate, Knowledge> gates_;
};

}  // namespace misfire::ptx
