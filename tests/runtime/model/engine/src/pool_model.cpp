#include "pool_model.h"

#include <algorithm>
#include <utility>

namespace misfire::model {

Outcome HeapModel::allocate(Block& block) {
  const auto is_forgiven = [&] {
    return !gate_.is_strict() && gate_.answer() && gate_.answer()->code == CUDA_ERROR_OUT_OF_MEMORY;
  };
  Outcome outcome = gate_.attempt(Step::allocate);
  if (is_forgiven()) {
    if (Outcome failed = reclaim(*outcome)) return failed;
    outcome = gate_.attempt(Step::allocate);
  }
  if (outcome) return gate_.answer() ? gate_.recover(*outcome, !is_forgiven()) : outcome;
  block.address = gate_.answer()->address;
  return {};
}

Outcome HeapModel::reclaim(const Failure& out_of_memory) {
  if (std::any_of(pools.begin(), pools.end(),
                  [&](const PoolModel* pool) { return !gate_.is_complete(pool->awaited()); })) {
    if (const Outcome wait = gate_.synchronize()) return completion_failure(out_of_memory, *wait);
  }
  for (PoolModel* const pool : pools) {
    if (const Outcome freed = pool->free_ready()) return then_release(out_of_memory, freed);
  }
  return {};
}

Outcome HeapModel::free(const Block& block) {
  if (gate_.cause()) {
    quarantine(block);
    return {};
  }
  Outcome outcome = gate_.stateful(Step::free);
  if (gate_.answer()) agree("the freed address", gate_.answer()->address, block.address);
  if (outcome) quarantine(block);
  return outcome;
}

Outcome HeapModel::free(const std::vector<Block>& blocks) {
  Outcome first;
  for (const Block& block : blocks) {
    const Outcome outcome = free(block);
    if (!first) first = outcome;
  }
  return first;
}

void HeapModel::quarantine(const Block& block) {
  ++gate_.quarantine.buffers;
  gate_.quarantine.bytes += block.bytes;
}

PoolModel::PoolModel(GateModel& gate, HeapModel& heap, QueryModel& queries, const PoolOptions& options)
    : gate_{gate}, heap_{heap}, queries_{queries}, options_{options} {
  heap.pools.push_back(this);
}

bool PoolModel::fits(const Block& block, std::size_t bytes) const {
  if (options_.match == PoolMatch::exact_size) return block.bytes == bytes;
  const std::size_t waste = std::max<std::size_t>(512, bytes * options_.max_waste_percent / 100);
  return block.bytes >= bytes && block.bytes <= bytes + waste;
}

bool PoolModel::is_held(const Returned& returned) const {
  return !live_holds_.empty() && live_holds_.front() < returned.horizon;
}

bool PoolModel::is_ready(const Returned& returned) const {
  return !is_held(returned) && gate_.is_complete(returned.loan.awaited);
}

std::optional<Block> PoolModel::reuse(const Loan& loan) {
  const auto pick = [&](auto& candidates, auto block_of) -> std::optional<Block> {
    auto best = candidates.end();
    for (auto next = candidates.begin(); next != candidates.end(); ++next) {
      const Block* const block = block_of(*next);
      if (block == nullptr || !fits(*block, loan.block.bytes)) continue;
      const bool first = best == candidates.end();
      if (first || (options_.match == PoolMatch::best_fit && block->bytes < block_of(*best)->bytes))
        best = next;
    }
    if (best == candidates.end()) return {};
    const Block block = *block_of(*best);
    candidates.erase(best);
    return block;
  };
  const auto usable = [&](const Returned& returned) {
    const bool ordered = loan.is_bound && returned.loan.is_bound && returned.loan.stream == loan.stream;
    return ordered || is_ready(returned) ? &returned.loan.block : nullptr;
  };
  // The manual does not rank the deferred blocks that a take may have, so any of them will do.
  const auto chosen = [&](const Returned& returned) {
    return returned.loan.block.address == gate_.taken() ? usable(returned) : nullptr;
  };
  if (const std::optional<Block> block = pick(deferred_, chosen)) return block;
  if (const std::optional<Block> block = pick(idle_, [](const Block& idle) { return &idle; })) return block;
  return pick(deferred_, usable);
}

Outcome PoolModel::take(Loan& loan) {
  if (Outcome refused = gate_.refusal()) return refused;
  std::optional<Block> block = reuse(loan);
  Outcome outcome;
  if (!block) {
    outcome = queries_.ask(awaited());
    if (!outcome) outcome = settle();
    if (!outcome) block = reuse(loan);
  }
  ++(block ? counted_.hits : counted_.misses);
  if (block) loan.block = *block;
  return block || outcome ? outcome : heap_.allocate(loan.block);
}

Marks PoolModel::awaited() const {
  Marks marks;
  for (const Returned& returned : deferred_) {
    if (!is_held(returned))
      marks.insert(marks.end(), returned.loan.awaited.begin(), returned.loan.awaited.end());
  }
  return marks;
}

Outcome PoolModel::give_back(Loan loan) {
  if (gate_.cause() || abandoned_holds_ > 0) {
    heap_.quarantine(loan.block);
    return {};
  }
  if (loan.stream) loan.awaited.push_back(gate_.unseen_work(*loan.stream));
  deferred_.push_back({std::move(loan), next_hold_});
  return settle();
}

std::size_t PoolModel::idle_bytes() const {
  std::size_t bytes = 0;
  for (const Block& block : idle_) bytes += block.bytes;
  return bytes;
}

bool PoolModel::is_over_limit() const {
  std::size_t sizes = 0;
  for (auto block = idle_.begin(); block != idle_.end(); ++block) {
    if (std::none_of(idle_.begin(), block, [&](const Block& older) { return older.bytes == block->bytes; }))
      ++sizes;
  }
  return idle_bytes() > options_.max_idle_bytes || idle_.size() > options_.max_idle_buffers ||
         sizes > options_.max_idle_sizes;
}

Outcome PoolModel::settle() {
  std::vector<Block> surplus;
  Outcome uncached;
  for (auto returned = deferred_.begin(); returned != deferred_.end();) {
    if (!is_ready(*returned)) {
      ++returned;
      continue;
    }
    const Block block = returned->loan.block;
    returned = deferred_.erase(returned);
    if (block.bytes > std::min(options_.max_buffer_bytes, options_.max_idle_bytes)) {
      ++counted_.evictions;
      surplus.push_back(block);
    } else if (const Outcome refused = gate_.host_memory()) {
      uncached = refused;
      surplus.push_back(block);
    } else {
      for (idle_.push_back(block); is_over_limit(); idle_.erase(idle_.begin())) {
        ++counted_.evictions;
        surplus.push_back(idle_.front());
      }
      counted_.high_water_bytes = std::max(counted_.high_water_bytes, idle_bytes());
    }
  }
  return then_release(uncached, heap_.free(surplus));
}

Outcome PoolModel::trim() {
  if (Outcome refused = gate_.refusal()) return refused;
  const Outcome failed = queries_.ask(awaited());
  return failed ? failed : free_ready();
}

Outcome PoolModel::free_ready() {
  std::erase_if(deferred_, [&](const Returned& returned) {
    if (is_ready(returned)) idle_.push_back(returned.loan.block);
    return is_ready(returned);
  });
  return heap_.free(std::exchange(idle_, {}));
}

void PoolModel::destroy() {
  std::erase(heap_.pools, this);
  const auto is_pending = [&](const Returned& returned) { return !is_ready(returned); };
  if (!gate_.cause() && abandoned_holds_ == 0 &&
      std::any_of(deferred_.begin(), deferred_.end(), is_pending)) {
    gate_.report(gate_.synchronize());
  }
  for (const Returned& returned : deferred_) idle_.push_back(returned.loan.block);
  if (gate_.cause() || abandoned_holds_ > 0) {
    for (const Block& block : idle_) heap_.quarantine(block);
  } else {
    gate_.report(heap_.free(idle_));
  }
}

Outcome PoolModel::hold(HoldId& hold) {
  if (Outcome refused = gate_.refusal()) return refused;
  if (Outcome refused = gate_.host_memory()) return refused;
  hold = live_holds_.emplace_back(next_hold_++);
  return {};
}

Outcome PoolModel::release(HoldId hold) {
  if (gate_.cause()) {
    abandon(hold);
    return gate_.refusal();
  }
  std::erase(live_holds_, hold);
  return settle();
}

void PoolModel::abandon(HoldId hold) {
  std::erase(live_holds_, hold);
  ++abandoned_holds_;
  ++gate_.quarantine.holds;
  std::erase_if(deferred_, [&](const Returned& returned) {
    if (hold < returned.horizon) heap_.quarantine(returned.loan.block);
    return hold < returned.horizon;
  });
}

Outcome PoolModel::synchronize_and_release(HoldId hold) {
  Outcome wait = gate_.synchronize();
  if (!wait) return release(hold);
  abandon(hold);
  return wait;
}

Failure PoolModel::synchronize_then_error(HoldId hold, const Failure& primary) {
  return release_after_recoverable_error(hold, gate_.synchronize_then_error(primary));
}

Failure PoolModel::release_after_recoverable_error(HoldId hold, const Failure& primary) {
  if (!gate_.cause()) return *then_release(primary, release(hold));
  abandon(hold);
  return primary;
}

PoolStats PoolModel::stats() const {
  PoolStats stats = counted_;
  stats.retained_buffers = idle_.size();
  stats.retained_bytes = idle_bytes();
  stats.deferred_buffers = deferred_.size();
  stats.holds = live_holds_.size() + abandoned_holds_;
  stats.abandoned_holds = abandoned_holds_;
  for (const Returned& returned : deferred_) stats.deferred_bytes += returned.loan.block.bytes;
  return stats;
}

}  // namespace misfire::model
