#include "memory/address_space.h"

#include <misfire/detail/text.h>

#include <algorithm>

namespace misfire::fake {
namespace {

/// Unmapped bytes after each allocation, so that an overrun does not land in the next one.
constexpr std::size_t kGapBytes = std::size_t{64} << 10;

std::string allocation_text(Range range) {
  return "the " + std::to_string(range.bytes) + "-byte allocation at " + text::hex(range.address);
}

Range range_of(Range range) { return range; }
Range range_of(const std::shared_ptr<Allocation>& allocation) { return allocation->range; }

template <class Map>
auto first_overlap(const Map& map, Range range) {
  const auto above = map.upper_bound(range.address);
  if (above != map.begin() && range_of(std::prev(above)->second).overlaps(range)) return std::prev(above);
  return above != map.end() && range.contains(above->first) ? above : map.end();
}

}  // namespace

const std::shared_ptr<Allocation>& AddressSpace::find(CUdeviceptr address) const {
  return find_overlap({address, 1});
}

const std::shared_ptr<Allocation>& AddressSpace::find_latest(CUdeviceptr address) const {
  if (const auto above = successors_.upper_bound(address); above != successors_.begin()) {
    const std::shared_ptr<Allocation>& latest = std::prev(above)->second.back();
    if (latest->range.contains(address)) return latest;
  }
  return find(address);
}

const std::shared_ptr<Allocation>& AddressSpace::find_unfreed(CUdeviceptr address) const {
  const std::shared_ptr<Allocation>& found = find_latest(address);
  return found && (found->pool || found->use == Use::graph) && found->is_freed ? none_ : found;
}

const std::shared_ptr<Allocation>& AddressSpace::find_overlap(Range range) const {
  const auto found = first_overlap(allocations_, range);
  return found == allocations_.end() ? none_ : found->second;
}

Range AddressSpace::find_reservation(Range range) const {
  const auto found = first_overlap(reservations_, range);
  return found == reservations_.end() ? Range{} : found->second;
}

Range AddressSpace::find_obstacle(Range range) const {
  if (const Range reserved = find_reservation(range); reserved.bytes != 0) return reserved;
  const auto& allocation = find_overlap(range);
  return allocation ? allocation->range : Range{};
}

/// Addresses only go up until the space is used up, so a stale one stays invalid for as long as can be.
std::optional<CUdeviceptr> AddressSpace::place(std::size_t bytes, std::size_t alignment) {
  for (const CUdeviceptr start : {next_address_, kDeviceSpace.address}) {
    Range wanted{rounded_up(start, alignment), saturated(bytes, 1, kGapBytes)};
    while (kDeviceSpace.contains(wanted)) {
      const Range obstacle = find_obstacle(wanted);
      if (obstacle.bytes == 0) {
        next_address_ = wanted.address + wanted.bytes;
        return wanted.address;
      }
      wanted.address = rounded_up(obstacle.address + obstacle.bytes + kGapBytes, alignment);
    }
  }
  return std::nullopt;
}

bool AddressSpace::extend(Range placed, std::size_t bytes) {
  const Range added{placed.address + placed.bytes, saturated(bytes - placed.bytes, 1, kGapBytes)};
  if (added.address + kGapBytes != next_address_ || !kDeviceSpace.contains(added) ||
      find_obstacle(added).bytes != 0)
    return false;
  next_address_ = added.address + added.bytes;
  return true;
}

bool AddressSpace::is_free_for(const Pool& pool, Range range) const {
  if (const auto& earlier = find(range.address)) {
    const Allocation& latest = latest_at(*earlier);
    if (latest.pool.get() != &pool || latest.range.address != range.address || !latest.is_freed) return false;
    if (earlier->range.bytes >= range.bytes) return true;
    range = {range.address + earlier->range.bytes, range.bytes - earlier->range.bytes};
  }
  return find_obstacle(range).bytes == 0;
}

std::optional<CUdeviceptr> AddressSpace::reserve(std::size_t bytes, std::size_t alignment, CUdeviceptr hint) {
  const Range hinted{hint, bytes};
  const bool is_free =
      hint % alignment == 0 && kDeviceSpace.contains(hinted) && find_obstacle(hinted).bytes == 0;
  const std::optional<CUdeviceptr> start = is_free ? hint : place(bytes, alignment);
  if (start) reservations_.emplace(*start, Range{*start, bytes});
  return start;
}

void AddressSpace::insert(const std::shared_ptr<Allocation>& allocation) {
  const auto [address, bytes] = allocation->range;
  if (allocations_.try_emplace(address, allocation).second) {
    released_.forget(address, bytes);
  } else {
    successors_[address].push_back(allocation);
  }
}

void AddressSpace::erase(Allocation& allocation) {
  const auto [address, bytes] = allocation.range;
  allocation.is_gone = true;
  // One that is still a successor is passed over when its turn comes.
  if (find(address).get() != &allocation) return;
  const auto erased = allocations_.extract(address);
  // Memory that was registered goes on as the program's own.
  if (allocation.use == Use::registered) return;
  released_.add({.address = address,
                 .bytes = bytes,
                 .created = allocation.created,
                 .released = allocation.freed_by,
                 .may_repeat = allocation.pool != nullptr,
                 .host_memory = kDeviceSpace.contains(address) ? nullptr : allocation.storage});
  const auto waiting = successors_.find(address);
  if (waiting == successors_.end()) return;
  auto& queue = waiting->second;
  for (; !queue.empty() && !allocations_.contains(address); queue.pop_front()) {
    if (!queue.front()->is_gone) insert(queue.front());
  }
  if (queue.empty()) successors_.erase(waiting);
}

const std::shared_ptr<Allocation>& AddressSpace::find_nearest(CUdeviceptr address) const {
  constexpr std::uint64_t kFar = ~std::uint64_t{0};
  if (const auto& holder = find(address)) return holder;
  const auto above = allocations_.upper_bound(address);
  const Range below = above == allocations_.begin() ? Range{} : std::prev(above)->second->range;
  const std::uint64_t past = below.bytes == 0 ? kFar : address - (below.address + below.bytes);
  const std::uint64_t before = above == allocations_.end() ? kFar : above->first - address;
  if (past <= before && past < kGapBytes + below.bytes) return std::prev(above)->second;
  return before <= kGapBytes ? above->second : none_;
}

std::string AddressSpace::whereabouts(Range access) const {
  const auto& nearest = find_nearest(access.address);
  const Range range = nearest ? nearest->range : Range{};
  if (range.contains(access.address))
    return (range.contains(access) ? "in " : "partly past the end of ") + allocation_text(range);
  if (const ReleasedObject* gone = released_.find(access.address))
    return "in freed memory, once " + allocation_text({gone->address, gone->bytes});
  if (find_reservation({access.address, 1}).bytes != 0)
    return "in reserved addresses where nothing is mapped";
  if (nearest && access.address < range.address)
    return std::to_string(range.address - access.address) + " bytes before " + allocation_text(range);
  if (nearest)
    return std::to_string(access.address - range.address - range.bytes) + " bytes past the end of " +
           allocation_text(range);
  if (access.address < kGapBytes) return "at or near a null pointer";
  return kDeviceSpace.contains(access.address) ? "in no allocation" : "in neither device nor pinned memory";
}

}  // namespace misfire::fake
