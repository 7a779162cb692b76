// The warps of one block, with their shared memory and barriers.
#pragma once

#include "running/warp.h"

namespace misfire::ptx {

class Block {
 public:
  static constexpr unsigned kBarriers = 16;

  /// Who has come to a barrier.
  struct Tally {
    unsigned warps = 0;
    unsigned threads = 0;
    unsigned votes = 0;
    /// How many threads it waits for, or 0 for all that have not ended.
    unsigned expected = 0;
  };

  explicit Block(Grid& grid);
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  void reset(const Extent& id) noexcept;
  enum class Stop { ended, waiting, paused };
  /// Until it ends, seems to wait for another block, or the grid's count of instructions passes `pause_at`.
  [[nodiscard]] Stop run(std::uint64_t pause_at);

  // These are for its warps.

  [[nodiscard]] const Extent& id() const noexcept { return id_; }
  [[nodiscard]] std::span<std::byte> shared() noexcept { return {shared_.data(), shared_bytes_}; }
  /// With what hardware gives it past the end, where an access does not fault.
  [[nodiscard]] std::span<std::byte> padded_shared() noexcept { return shared_; }
  void arrive(unsigned barrier, unsigned expected, Mask lanes, Mask votes);
  void end_warp();
  /// Of the barrier that is being passed.
  [[nodiscard]] const Tally& passed() const noexcept { return passed_; }

 private:
  void open_if_complete(unsigned barrier);

  const Grid& grid_;
  Extent id_{};
  std::size_t shared_bytes_ = 0;
  std::vector<std::byte> shared_;
  std::vector<Warp> warps_;
  std::size_t live_warps_ = 0;
  std::array<Tally, kBarriers> barriers_{};
  /// A bit for each barrier at which a warp has arrived.
  Mask in_use_ = 0;
  Tally passed_;
};

}  // namespace misfire::ptx
