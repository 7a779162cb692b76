// The warps of one block, with their shared memory and barriers.
#pragma once

#include "running/warp.h"

namespace misfire::ptx {

class Cluster;

class Block {
 public:
  static constexpr unsigned kBarriers = 16;
  /// Where the shared memory that the system keeps for libraries lies, apart from the kernel's own.
  static constexpr std::uint32_t kReservedStart = 0xff0000;
  static constexpr std::uint32_t kReservedBytes = 288;

  /// Who has come to a barrier.
  struct Tally {
    unsigned warps = 0;
    bool has_refusal = false;
    unsigned votes = 0;
    /// How many threads it waits for, or 0 for all that have not ended.
    unsigned expected = 0;
  };

  Block(Grid& grid, Cluster& cluster, unsigned rank);
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  void reset(const Extent& id) noexcept;
  struct Round {
    bool has_run = false;
    /// Whether a warp seems to wait for something outside the cluster.
    bool is_waiting = false;
  };
  /// Gives each warp a turn.
  void run_round(Round& round);
  [[nodiscard]] bool has_ended() const noexcept { return live_warps_ == 0; }
  [[noreturn]] void fault_for_deadlock();
  [[nodiscard]] std::span<Warp> warps() noexcept { return warps_; }

  // These are for its warps.

  [[nodiscard]] const Extent& id() const noexcept { return id_; }
  [[nodiscard]] Cluster& cluster() const noexcept { return cluster_; }
  [[nodiscard]] unsigned rank() const noexcept { return rank_; }
  [[nodiscard]] std::span<std::byte> reserved_shared() noexcept { return reserved_; }
  [[nodiscard]] std::span<std::byte> shared() noexcept { return {shared_.data(), shared_bytes_}; }
  /// With what hardware gives it past the end, where an access does not fault.
  [[nodiscard]] std::span<std::byte> padded_shared() noexcept { return shared_; }
  void arrive(unsigned barrier, unsigned expected, Mask lanes, Mask votes) {
    Tally& tally = barriers_[barrier];
    ++tally.warps;
    tally.expected = expected;
    tally.has_refusal |= votes != lanes;
    tally.votes += count_lanes(votes);
    in_use_ |= Mask{1} << barrier;
    open_if_complete(barrier);
  }
  void end_warp();
  /// Of the barrier that is being passed.
  [[nodiscard]] const Tally& passed() const noexcept { return passed_; }

 private:
  void open_if_complete(unsigned barrier) {
    const Tally& tally = barriers_[barrier];
    if (tally.expected == 0 ? tally.warps >= live_warps_ : tally.warps * kLanes >= tally.expected)
      open(barrier);
  }
  void open(unsigned barrier);

  const Grid& grid_;
  Cluster& cluster_;
  unsigned rank_;
  Extent id_{};
  std::size_t shared_bytes_;
  std::vector<std::byte> shared_;
  alignas(16) std::array<std::byte, kReservedBytes> reserved_{};
  std::vector<Warp> warps_;
  std::size_t live_warps_ = 0;
  std::array<Tally, kBarriers> barriers_{};
  /// A bit for each barrier at which a warp has arrived.
  Mask in_use_ = 0;
  Tally passed_;
};

}  // namespace misfire::ptx
