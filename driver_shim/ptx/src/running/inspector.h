// Looks at each access of a launch, for races between its threads and for shared memory that is used before
// it is written. docs/findings.md gives the rules.
#pragma once

#include "running/cluster.h"
#include "running/word_history.h"

namespace misfire::ptx {

/// It is told of events only while `Grid::inspector` points to it, which ends at the first race or when its
/// accesses are used up.
class Inspector {
 public:
  /// Makes itself the grid's inspector, if the launch asks for one.
  explicit Inspector(Grid& grid) noexcept;
  Inspector(const Inspector&) = delete;
  Inspector& operator=(const Inspector&) = delete;
  ~Inspector() = default;

  /// One lane's access, which is made after the call and before the next.
  struct Visit {
    const Warp& warp;
    unsigned lane;
    const Instruction& instruction;
    Access access;
    Range range;
    const std::byte* data;
  };
  void note_global(const Visit& visit, const Page& page);
  void note_shared(const Visit& visit, const Block& owner);

  void start_cluster(const Cluster& cluster);
  void end_cluster(const Cluster& cluster);
  void meet(const Warp& warp, Mask lanes, bool are_all);
  void end_warp(const Warp& warp);
  /// All that the warp's cluster has done is ready for whoever reads a flag, in that cluster or in any.
  void fence(const Warp& warp, bool reaches_all);

  /// The heap hands what one thread has freed to another, as a lock would.
  void use_heap(const Warp& warp);

  using Gate = ThreadOrder::Gate;
  static constexpr Gate kClusterGate{0};
  [[nodiscard]] static Gate gate_of(const Block& block, unsigned barrier) noexcept {
    return Gate{1 + block.rank() * (Block::kBarriers + 1) + barrier};
  }
  /// For an mbarrier, by its host address.
  [[nodiscard]] static Gate gate_of(const std::byte* barrier) noexcept {
    return Gate{reinterpret_cast<std::uintptr_t>(barrier)};
  }
  void arrive(const Warp& warp, Gate gate);
  void pass(const Warp& warp, Gate gate);
  /// The warps that wait at the block's barrier are about to pass it.
  void open(Block& block, unsigned barrier);

  [[nodiscard]] std::uint64_t accesses() const noexcept { return accesses_; }

 private:
  using List = WordHistories::List;

  struct OfCluster {
    ThreadOrder order;
    /// These have an entry for each word of each block's shared memory. The second has a bit for each byte.
    std::vector<List> lists;
    std::vector<std::uint8_t> written;
    WordHistories histories;
    Moment fenced = 0;
    /// Whether anything that the cluster leaves behind depends on unwritten shared memory, once that is
    /// known.
    std::optional<bool> minds_unwritten;
  };
  /// Whether a store changes anything is known only afterwards, so each access is judged at the next call.
  struct Pending {
    Touch touch;
    OfCluster* cluster = nullptr;
    List* lists;
    bool is_shared;
    Range range;
    const std::byte* data;
    /// False if the bytes had no value.
    bool may_be_echo;
    std::array<std::byte, 32> before;
  };

  [[nodiscard]] OfCluster& state_of(const Warp& warp);
  [[nodiscard]] unsigned number_of(const Warp& warp) const noexcept;
  void hold(const Visit& visit, List* lists, bool is_shared, bool has_value);
  void count(std::uint64_t accesses) noexcept;
  void judge_pending();
  [[nodiscard]] Mask unordered(const Touch& earlier) const;
  void report_race(const Touch& earlier);
  [[nodiscard]] std::string thread_of(const Touch& touch) const;
  void look_for_unwritten(const Visit& visit, const Block& owner, const std::uint8_t* written);

  Grid& grid_;
  std::size_t shared_words_ = 0;
  Moment now_ = 1;
  std::uint64_t accesses_ = 0;
  std::uint64_t counted_instructions_ = 0;
  std::unordered_map<const Cluster*, OfCluster> clusters_;
  std::pair<const Cluster*, OfCluster*> last_cluster_;
  std::unordered_map<const Page*, std::vector<List>> lists_;
  std::pair<const Page*, List*> last_page_;
  WordHistories histories_;
  /// Up to when a cluster's accesses come before a flag that others may read.
  struct Published {
    /// Its latest fence that reaches all.
    Moment all = 0;
    /// Its latest change of a flag. A load is over before a flag that tells of its value, which scans rely
    /// on.
    Moment reads = 0;
  };
  std::unordered_map<std::uint32_t, Published> published_;
  Pending pending_{};
  /// How many more loads of unwritten shared memory are tried on their own.
  unsigned trials_left_ = 32;
};

}  // namespace misfire::ptx
