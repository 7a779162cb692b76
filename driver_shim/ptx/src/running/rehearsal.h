// Runs blocks on a copy of memory, to learn what they would do.
#pragma once

#include "running/cluster.h"

namespace misfire::ptx {

/// Each run starts from memory as the device had it when a run first asked for it, and changes nothing.
class Rehearsal final : private Device {
 public:
  /// Called for each cluster before it runs.
  using Prepare = std::function<void(Cluster&)>;

  struct Effects {
    enum class End { complete, faulted, cut_short };

    End end = End::complete;
    std::uint64_t instructions = 0;
    /// As in `Forecast`.
    std::vector<Range> writes;
    /// What it printed, and the pages that it wrote to.
    std::string output;
  };

  /// The launch's parameters must outlive it.
  Rehearsal(const Code& code, const Launch& launch, Device& device) noexcept
      : code_{code}, launch_{launch}, device_{device} {}

  /// Runs the clusters from `first` up to `end` or the grid's end. It is cut short after about that many
  /// instructions, and by anything that cannot be done on a copy, such as waiting for another cluster.
  [[nodiscard]] Effects run(std::uint64_t first, std::uint64_t end, std::uint64_t most_instructions,
                            const Prepare& prepare = {});

 private:
  struct Copy {
    Piece piece;
    std::vector<std::byte> original;
    std::vector<std::byte> in_use;
  };
  struct CutShort {};

  std::optional<Piece> map(std::uint64_t address) override;
  const Texture* texture(std::uint64_t handle) override { return device_.texture(handle); }
  void print(Output /*output*/, std::string_view text) override { printed_ += text; }
  std::uint64_t allocate(std::size_t /*bytes*/) override { throw CutShort{}; }
  bool release(std::uint64_t /*address*/) override { throw CutShort{}; }

  const Code& code_;
  Launch launch_;
  Device& device_;
  /// By where they end.
  std::map<std::uint64_t, Copy> copies_;
  std::string printed_;
};

}  // namespace misfire::ptx
