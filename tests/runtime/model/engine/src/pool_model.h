// The model of memory: allocation, pools and their holds.
#pragma once

#include <misfire/runtime/pool_options.h>

#include "query_model.h"

namespace misfire::model {

struct Block {
  CUdeviceptr address = 0;
  std::size_t bytes = 0;
};

/// A block that is out of its pool.
struct Loan {
  Block block;
  /// The stream that it was taken for.
  std::optional<StreamId> stream;
  CUstream stream_handle = nullptr;
  /// The work that the runtime must wait for by itself.
  Marks awaited;
  /// Whether that stream may have it again at once, and whether other streams refuse it.
  bool is_bound = false;
  bool is_exclusive = false;

  [[nodiscard]] bool allows(StreamId other) const { return !is_exclusive || stream == other; }
};

using HoldId = std::uint64_t;

class PoolModel;

class HeapModel {
 public:
  explicit HeapModel(GateModel& gate) : gate_{gate} {}

  /// Fills in the block's address.
  [[nodiscard]] Outcome allocate(Block& block);
  [[nodiscard]] Outcome free(const Block& block);
  [[nodiscard]] Outcome free(const std::vector<Block>& blocks);
  void quarantine(const Block& block);

  /// Trimmed when memory runs out.
  std::vector<PoolModel*> pools;

 private:
  [[nodiscard]] Outcome reclaim(const Failure& out_of_memory);

  GateModel& gate_;
};

class PoolModel {
 public:
  PoolModel(GateModel& gate, HeapModel& heap, QueryModel& queries, const PoolOptions& options);
  PoolModel(const PoolModel&) = delete;
  PoolModel& operator=(const PoolModel&) = delete;

  /// `loan` comes with the size and the stream that are asked for, and leaves with its block.
  [[nodiscard]] Outcome take(Loan& loan);
  [[nodiscard]] Outcome give_back(Loan loan);
  [[nodiscard]] Outcome trim();
  /// Trims without asking the device.
  [[nodiscard]] Outcome free_ready();
  /// The work that the returned blocks wait for, once no hold keeps them.
  [[nodiscard]] Marks awaited() const;
  /// The last handle goes.
  void destroy();

  [[nodiscard]] Outcome hold(HoldId& hold);
  [[nodiscard]] Outcome release(HoldId hold);
  void abandon(HoldId hold);
  [[nodiscard]] Outcome synchronize_and_release(HoldId hold);
  [[nodiscard]] Failure synchronize_then_error(HoldId hold, const Failure& primary);
  [[nodiscard]] Failure release_after_recoverable_error(HoldId hold, const Failure& primary);

  [[nodiscard]] PoolStats stats() const;

 private:
  struct Returned {
    Loan loan;
    /// It waits for the live holds before this one.
    HoldId horizon;
  };

  [[nodiscard]] bool fits(const Block& block, std::size_t bytes) const;
  [[nodiscard]] bool is_held(const Returned& returned) const;
  [[nodiscard]] bool is_ready(const Returned& returned) const;
  [[nodiscard]] std::optional<Block> reuse(const Loan& loan);
  [[nodiscard]] bool is_over_limit() const;
  [[nodiscard]] std::size_t idle_bytes() const;
  /// Moves what no longer waits to the idle blocks, and frees what the limits leave no room for.
  [[nodiscard]] Outcome settle();

  GateModel& gate_;
  HeapModel& heap_;
  QueryModel& queries_;
  PoolOptions options_;
  std::vector<Block> idle_;  ///< oldest first
  std::vector<Returned> deferred_;
  std::vector<HoldId> live_holds_;
  HoldId next_hold_ = 0;
  std::size_t abandoned_holds_ = 0;
  PoolStats counted_;
};

}  // namespace misfire::model
