#include "memory.h"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <charconv>

namespace misfire::fake {
namespace {

/// Unmapped bytes after each allocation, so that an overrun does not land in the next one.
constexpr std::size_t kGapBytes = std::size_t{64} << 10;

/// The host reads pinned memory without asking, so its pattern cannot wait for a first touch. Past this much
/// it is left as zeros, which cost nothing.
constexpr std::size_t kPinnedPatternBytes = std::size_t{16} << 20;

constexpr std::size_t footprint(std::size_t bytes) {
  return (bytes + Storage::kAlignment - 1) / Storage::kAlignment * Storage::kAlignment + kGapBytes;
}

std::string allocation_text(Range range) {
  return "the " + std::to_string(range.bytes) + "-byte allocation at " + hex(range.address);
}

std::uint64_t physical_memory() {
  static const auto bytes = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return bytes;
}

}  // namespace

std::string hex(std::uint64_t value) {
  char digits[16];
  return "0x" + std::string{digits, std::to_chars(std::begin(digits), std::end(digits), value, 16).ptr};
}

std::optional<CUdeviceptr> Memory::allocate(std::size_t bytes, CUcontext context, CUdevice device,
                                            std::size_t alignment) {
  if (bytes > free_bytes(device) || std::max(bytes, alignment) > kDeviceSpace.bytes) return std::nullopt;
  const std::size_t step = std::bit_ceil(std::max(alignment, Storage::kAlignment));
  const std::optional<CUdeviceptr> address = place(footprint(bytes) + step - Storage::kAlignment);
  if (!address) return std::nullopt;
  auto allocation = std::make_shared<Allocation>(bytes, context, device);
  allocation->range.address = (*address + step - 1) / step * step;
  return add(std::move(allocation));
}

std::optional<CUdeviceptr> Memory::allocate_pinned(std::size_t bytes, CUcontext context, CUdevice device) {
  if (bytes > physical_memory() - pinned_bytes_) return std::nullopt;
  auto allocation = std::make_shared<Allocation>(bytes, context, device);
  allocation->pinned = true;
  allocation->range.address = address_of(allocation->storage.expose(std::min(bytes, kPinnedPatternBytes)));
  return add(std::move(allocation));
}

/// Addresses only go up until the space is used up, so a stale one stays invalid for as long as can be.
std::optional<CUdeviceptr> Memory::place(std::size_t bytes) {
  for (const CUdeviceptr start : {next_address_, kDeviceSpace.address}) {
    Range wanted{start, bytes};
    for (auto live = allocations_.lower_bound(start);
         live != allocations_.end() && kDeviceSpace.contains(wanted) && wanted.contains(live->first);
         ++live) {
      wanted.address = live->first + footprint(live->second->range.bytes);
    }
    if (!kDeviceSpace.contains(wanted)) continue;
    next_address_ = wanted.address + bytes;
    return wanted.address;
  }
  return std::nullopt;
}

std::uint64_t& Memory::account_of(const Allocation& allocation) {
  return allocation.pinned ? pinned_bytes_ : used_[static_cast<std::size_t>(allocation.device)];
}

CUdeviceptr Memory::add(std::shared_ptr<Allocation> allocation) {
  Allocation& added = *allocation;
  allocations_.emplace(added.range.address, std::move(allocation));
  added.id = ++last_id_;
  account_of(added) += added.range.bytes;
  return added.range.address;
}

Memory::Map::iterator Memory::remove(Map::iterator position) {
  account_of(*position->second) -= position->second->range.bytes;
  released_[releases_++ % released_.size()] = position->second->range;
  return allocations_.erase(position);
}

bool Memory::release(CUdeviceptr address) {
  const auto position = allocations_.find(address);
  if (position == allocations_.end()) return false;
  remove(position);
  return true;
}

void Memory::release_all(CUcontext context) {
  for (auto position = allocations_.begin(); position != allocations_.end();) {
    position = position->second->context == context ? remove(position) : std::next(position);
  }
}

const std::shared_ptr<Allocation>& Memory::find(CUdeviceptr address) const {
  const auto above = allocations_.upper_bound(address);
  if (above == allocations_.begin()) return none_;
  const std::shared_ptr<Allocation>& candidate = std::prev(above)->second;
  return candidate->range.contains(address) ? candidate : none_;
}

std::string Memory::whereabouts(Range access) const {
  if (const auto& holder = find(access.address)) {
    const Range whole = holder->range;
    if (!whole.contains(access)) return "partly past the end of " + allocation_text(whole);
    return "in " + allocation_text(whole) + (holder->use == Use::constant ? ", which is constant" : "");
  }
  for (const Range gone : released_) {
    if (gone.contains(access.address)) return "in freed memory, once " + allocation_text(gone);
  }
  const auto above = allocations_.upper_bound(access.address);
  const Range below = above == allocations_.begin() ? Range{} : std::prev(above)->second->range;
  const std::uint64_t past = access.address - (below.address + below.bytes);
  const std::uint64_t before =
      above == allocations_.end() ? ~std::uint64_t{0} : above->first - access.address;
  if (below.bytes != 0 && past <= before && past < kGapBytes + below.bytes) {
    return std::to_string(past) + " bytes past the end of " + allocation_text(below);
  }
  if (before <= kGapBytes)
    return std::to_string(before) + " bytes before " + allocation_text(above->second->range);
  if (access.address < kGapBytes) return "at or near a null pointer";
  return kDeviceSpace.contains(access.address) ? "in no allocation" : "in neither device nor pinned memory";
}

std::uint64_t Memory::free_bytes(CUdevice device) const {
  return capacity_ - used_[static_cast<std::size_t>(device)];
}

}  // namespace misfire::fake
