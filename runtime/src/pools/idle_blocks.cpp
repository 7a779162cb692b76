#include "idle_blocks.h"

#include <algorithm>
#include <limits>

#include "../status.h"

namespace misfire::detail {

std::size_t largest_fit(const PoolOptions& options, std::size_t bytes) noexcept {
  if (options.match == PoolMatch::exact_size) return bytes;
  constexpr std::size_t kSlack = 512;  // the driver rounds allocations up to this anyway
  std::size_t waste = 0;
  std::size_t largest = 0;
  if (__builtin_mul_overflow(bytes, options.max_waste_percent, &waste) ||
      __builtin_add_overflow(bytes, std::max(waste / 100, kSlack), &largest)) {
    return PoolOptions::kUnlimited;
  }
  return largest;
}

Block* IdleBlocks::take(std::size_t bytes, BlockList& to) noexcept {
  const std::size_t largest = largest_fit(options_, bytes);
  const auto fits = [&](Index::iterator entry) {
    return entry != by_size_.end() && entry->first.first <= largest;
  };
  auto chosen = by_size_.lower_bound({bytes, 0});
  if (!fits(chosen)) return nullptr;

  if (options_.match == PoolMatch::first_fit) {
    // The first entry of each size is that size's oldest.
    constexpr auto kNewest = std::numeric_limits<std::uint64_t>::max();
    for (auto entry = chosen; fits(entry); entry = by_size_.upper_bound({entry->first.first, kNewest})) {
      if (entry->first.second < chosen->first.second) chosen = entry;
    }
  }
  Block* block = chosen->second;
  remove(chosen, to);
  return block;
}

Status IdleBlocks::add(Block& block, BlockList& from, BlockList& unwanted) {
  const std::size_t size = block.memory.size();
  // Keeping it would push out everything else, and then itself.
  if (size > std::min(options_.max_buffer_bytes, options_.max_idle_bytes)) {
    move_block(block, from, unwanted);
    ++evictions_;
    return {};
  }

  block.idle_since = ++arrivals_;
  Index::iterator entry;
  Status indexed = try_allocating([&] {
    entry = by_size_.try_emplace({size, block.idle_since}, &block).first;
  });
  move_block(block, from, indexed ? by_age_ : unwanted);
  if (!indexed) return indexed;
  bytes_ += size;
  if (is_only_one_of_its_size(entry)) ++sizes_;

  while (is_over_a_limit()) {
    const Block& oldest = by_age_.front();
    remove(by_size_.find({oldest.memory.size(), oldest.idle_since}), unwanted);
    ++evictions_;
  }
  high_water_ = std::max(high_water_, bytes_);
  return {};
}

void IdleBlocks::take_all(BlockList& to) noexcept {
  to.splice(to.end(), by_age_);
  by_size_.clear();
  bytes_ = 0;
  sizes_ = 0;
}

void IdleBlocks::describe(PoolStats& stats) const noexcept {
  stats.retained_buffers = by_age_.size();
  stats.retained_bytes = bytes_;
  stats.high_water_bytes = high_water_;
  stats.evictions = evictions_;
}

bool IdleBlocks::is_only_one_of_its_size(Index::iterator entry) const noexcept {
  const std::size_t size = entry->first.first;
  const auto next = std::next(entry);
  return (entry == by_size_.begin() || std::prev(entry)->first.first != size) &&
         (next == by_size_.end() || next->first.first != size);
}

bool IdleBlocks::is_over_a_limit() const noexcept {
  return bytes_ > options_.max_idle_bytes || by_age_.size() > options_.max_idle_buffers ||
         sizes_ > options_.max_idle_sizes;
}

void IdleBlocks::remove(Index::iterator entry, BlockList& to) noexcept {
  if (is_only_one_of_its_size(entry)) --sizes_;
  bytes_ -= entry->first.first;
  move_block(*entry->second, by_age_, to);
  by_size_.erase(entry);
}

}  // namespace misfire::detail
