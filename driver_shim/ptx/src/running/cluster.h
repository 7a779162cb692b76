// The blocks that run together and can reach each other's shared memory. Without clusters it is one block.
#pragma once

#include "running/block.h"

#include <deque>

namespace misfire::ptx {

class Cluster {
 public:
  explicit Cluster(Grid& grid);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  /// Starts the cluster with that number. They are counted with x first.
  void reset(std::uint64_t number);
  enum class Stop { ended, waiting, paused };
  /// Until it ends, seems to wait for another cluster, or the grid's count of instructions passes `pause_at`.
  [[nodiscard]] Stop run(std::uint64_t pause_at);

  // These are for its warps.

  [[nodiscard]] std::uint64_t number() const noexcept { return number_; }
  [[nodiscard]] const Extent& id() const noexcept { return id_; }
  [[nodiscard]] unsigned size() const noexcept { return size_; }
  [[nodiscard]] Block& block(unsigned rank) noexcept { return blocks_[rank]; }
  /// These threads have come to the cluster's barrier, or have ended without.
  void count_off(unsigned threads) {
    awaited_threads_ -= threads;
    if (awaited_threads_ == 0 && has_arrivals_) open_barrier();
  }
  void note_arrival() noexcept { has_arrivals_ = true; }

 private:
  void open_barrier();

  const Grid& grid_;
  std::uint64_t number_ = 0;
  Extent id_{};
  unsigned size_;
  std::deque<Block> blocks_;
  unsigned awaited_threads_ = 0;
  bool has_arrivals_ = false;
};

}  // namespace misfire::ptx
