#include "memory/free_blocks.h"

#include <algorithm>
#include <utility>

namespace misfire::fake {
namespace {

/// A search of every stream's frees would cost each allocation as much as there are streams.
constexpr std::size_t kMostRecentFrees = 32;

}  // namespace

void FreeBlocks::add(FreeBlock block) {
  const CUdeviceptr address = block.range.address;
  if (blocks_.contains(address)) take(address);
  if (block.serial == 0) block.serial = ++last_serial_;
  if (!block.is_open) recent_.push_back(address);
  if (recent_.size() > kMostRecentFrees) recent_.pop_front();
  pending_bytes_ += block.pending_bytes;
  pending_by_owner_[owner_of(block)] += block.pending_bytes;
  by_size_.insert(key_of(block));
  blocks_.emplace(address, std::move(block));
}

FreeBlock FreeBlocks::take(CUdeviceptr address) {
  FreeBlock block = std::move(blocks_.extract(address).mapped());
  by_size_.erase(key_of(block));
  have_run_.erase(free_of(block));
  opened_early_.erase(free_of(block));
  pending_bytes_ -= block.pending_bytes;
  pending_by_owner_[owner_of(block)] -= block.pending_bytes;
  return block;
}

void FreeBlocks::note_free_has_run(CUdeviceptr address) {
  if (const auto found = blocks_.find(address); found != blocks_.end() && !found->second.is_open)
    have_run_.insert(free_of(found->second));
}

std::vector<FreeBlock> FreeBlocks::take_earliest(const Frees& frees, const PositionTest& matches) {
  std::vector<FreeBlock> taken;
  for (auto next = frees.begin(); next != frees.end();) {
    const auto [lane, serial, address] = *next++;
    if (matches(blocks_.at(address).freed)) {
      taken.push_back(take(address));
    } else {
      next = frees.lower_bound({lane, UINT64_MAX, 0});
    }
  }
  return taken;
}

void FreeBlocks::open_known(const hazards::Order& order) {
  const auto is_known = [&](const StreamPosition& freed) { return order.is_known(freed.stamp); };
  for (FreeBlock& block : take_earliest(have_run_, is_known)) {
    const auto key = free_of(block);
    block.is_open = true;
    add(std::move(block));
    opened_early_.insert(key);
  }
}

void FreeBlocks::settle(const PositionTest& was_waited_for) {
  for (const Frees* frees : {&have_run_, &opened_early_}) {
    for (const FreeBlock& block : take_earliest(*frees, was_waited_for)) {
      if (block.range.bytes != 0) add({.range = block.range, .is_open = true});
    }
  }
}

void FreeBlocks::drop_memory_of_run_frees() {
  for (const Frees* frees : {&have_run_, &opened_early_}) {
    for (const auto& [lane, serial, address] : *frees) {
      FreeBlock& block = blocks_.at(address);
      pending_by_owner_[owner_of(block)] -= block.pending_bytes;
      pending_bytes_ -= std::exchange(block.pending_bytes, 0);
    }
  }
}

std::uint64_t FreeBlocks::withheld_from(hazards::Lane lane, const FreeBlock* chosen) const {
  const auto pending_of = [&](hazards::Lane owner) {
    const auto found = pending_by_owner_.find(owner);
    return found == pending_by_owner_.end() ? 0 : found->second;
  };
  std::uint64_t withheld = pending_bytes_ - pending_of(hazards::Lane::host);
  if (lane != hazards::Lane::host) withheld -= pending_of(lane);
  if (chosen != nullptr && !chosen->is_open && chosen->freed.lane != lane) withheld -= chosen->pending_bytes;
  return withheld;
}

const FreeBlock* FreeBlocks::usable(CUdeviceptr address, const StreamPosition& position) const {
  const auto found = blocks_.find(address);
  if (found == blocks_.end()) return nullptr;
  const FreeBlock& block = found->second;
  return block.is_open || position.stamp.covers(block.freed.stamp) ? &block : nullptr;
}

const FreeBlock* FreeBlocks::best_fit(std::size_t bytes, const StreamPosition& position,
                                      bool follows_events) const {
  const FreeBlock* best = nullptr;
  const auto consider = [&](CUdeviceptr address) {
    const FreeBlock* block = usable(address, position);
    if (block != nullptr && block->range.bytes >= bytes &&
        (best == nullptr ||
         std::pair{block->range.bytes, address} < std::pair{best->range.bytes, best->range.address})) {
      best = block;
    }
  };
  for (const hazards::Lane lane : {position.lane, hazards::Lane::host}) {
    const auto found = by_size_.lower_bound({lane, bytes, 0});
    if (found != by_size_.end() && std::get<hazards::Lane>(*found) == lane) consider(std::get<2>(*found));
  }
  if (follows_events) std::for_each(recent_.begin(), recent_.end(), consider);
  return best;
}

const FreeBlock* FreeBlocks::largest(const StreamPosition& position) const {
  for (const hazards::Lane lane : {position.lane, hazards::Lane::host}) {
    auto found = by_size_.lower_bound({lane, SIZE_MAX, 0});
    if (found != by_size_.begin() && std::get<hazards::Lane>(*--found) == lane)
      return usable(std::get<2>(*found), position);
  }
  return nullptr;
}

}  // namespace misfire::fake
