// One lane's access to memory, with every check.
#include "running/warp.h"

#include <misfire/detail/text.h>
#include "loading/alignment.h"
#include "running/inspector.h"

namespace misfire::ptx {

void Warp::reserve_local(std::size_t bytes) {
  if (bytes <= local_stride_) return;
  const std::size_t stride = align_up(std::max(bytes, 2 * local_stride_), 16);
  std::vector<std::byte> grown(stride * kLanes, kUnsetByte);
  for (unsigned lane = 0; lane < kLanes; ++lane)
    std::copy_n(local_of(lane), local_stride_, &grown[lane * stride]);
  local_ = std::move(grown);
  local_stride_ = stride;
}

std::byte* Warp::memory(Space space, std::uint64_t address, std::size_t bytes, Access access, unsigned lane) {
  if (space == Space::generic) space = space_of(address);
  if (window_of(space) != 0) address = static_cast<std::uint32_t>(address);
  if (address % bytes != 0) throw fault_for_access(space, {address, bytes}, access, lane);

  if (space == Space::shared) {
    return address + bytes <= shared_.size() ? shared_of(block_, {address, bytes}, access, lane)
                                             : distant_shared({address, bytes}, access, lane);
  }
  if (window_of(space) != 0) {
    const std::span<std::byte> own = own_memory(space, access, lane);
    return address + bytes <= own.size() ? &own[address] : overrun(space, {address, bytes}, access, lane);
  }
  Page* page = find_page(address, bytes);
  if (page == nullptr) return overrun(space, {address, bytes}, access, lane);
  if (access != Access::read && !page->is_writable)
    throw fault_for_access(space, {address, bytes}, access, lane);
  const std::size_t offset = address - page->range.address;
  if (access == Access::update || instruction_->synchronises) {
    grid_.require_order();
    page->synchronised.add(offset, bytes);
  }
  std::byte* place = nullptr;
  if (access != Access::write) {
    if (page->has_unwritten && !grid_.computed_from_unwritten)
      look_for_unwritten(*page, {address, bytes}, access, lane);
    place = grid_.memory.read(*page, offset, bytes);
  }
  if (access != Access::read) place = grid_.memory.write(*page, offset, bytes);
  if (access == Access::read && instruction_->synchronises) note_flag(address, bytes);
  if (access == Access::write) {
    grid_.spin.has_stored = true;
    grid_.has_signalled_host |= page->is_host_visible && instruction_->synchronises;
    page->has_volatile_store |= instruction_->synchronises;
  }
  if (grid_.inspector != nullptr && space != Space::constant)
    grid_.inspector->note_global({*this, lane, *instruction_, access, {address, bytes}, place}, *page);
  return place;
}

std::byte* Warp::shared_of(Block& owner, Range access, Access kind, unsigned lane) {
  std::byte* const place = &owner.shared()[access.address];
  if (grid_.inspector != nullptr)
    grid_.inspector->note_shared({*this, lane, *instruction_, kind, access, place}, owner);
  return place;
}

void Warp::transfer(Space space, std::uint64_t address, std::span<std::byte> bytes, std::size_t unit,
                    Access access, unsigned lane) {
  if (space == Space::generic) space = space_of(address);
  while (!bytes.empty()) {
    std::size_t size = std::min(bytes.size(), Device::kPageBytes - address % Device::kPageBytes);
    std::byte* place = nullptr;
    if (address % unit == 0 && window_of(space) == 0) {
      place = try_global(address, size, access);
    } else if (const std::span<std::byte> own = own_memory(space, access, lane);
               address % unit == 0 && static_cast<std::uint32_t>(address) + size <= own.size()) {
      place = &own[static_cast<std::uint32_t>(address)];
    }
    if (place == nullptr) place = memory(space, address, size = unit, access, lane);
    std::copy_n(access == Access::read ? place : bytes.data(), size,
                access == Access::read ? bytes.data() : place);
    address += size;
    bytes = bytes.subspan(size);
  }
}

std::byte* Warp::distant_shared(Range access, Access kind, unsigned lane) {
  const auto tag = static_cast<unsigned>(access.address >> kSharedOffsetBits);
  const std::size_t offset = access.address & kSharedOffsetMask;
  if (tag > (grid_.launch.cluster ? block_.cluster().size() : 0))
    return overrun(Space::shared, access, kind, lane);
  Block& owner = tag == 0 ? block_ : block_.cluster().block(tag - 1);
  if (offset >= Block::kReservedStart &&
      offset + access.bytes <= Block::kReservedStart + Block::kReservedBytes)
    return &owner.reserved_shared()[offset - Block::kReservedStart];
  if (offset + access.bytes > owner.shared().size())
    return overrun(Space::shared, {offset, access.bytes}, kind, lane);
  // A GPU faults only if the block has left by then, which a program may never see happen.
  if (owner.has_ended() && !grid_.overrun) {
    grid_.overrun = make_fault(KernelFault::Code::trap, lane,
                               "used the shared memory of block " + triple(owner.id()) +
                                   ", which had ended; the cluster has to meet before a block ends");
  }
  return shared_of(owner, {offset, access.bytes}, kind, lane);
}

void Warp::note_flag(std::uint64_t address, std::size_t bytes) {
  Page* page = find_page(address, bytes);
  if (page == nullptr) return;
  page->flags_read.add(address - page->range.address, bytes);
  grid_.spin.has_read_flag = true;
}

std::byte* Warp::overrun(Space space, Range access, Access kind, unsigned lane) {
  std::byte* place = nullptr;
  if (space == Space::shared && access.address + access.bytes <= block_.padded_shared().size()) {
    place = &block_.padded_shared()[access.address];
  } else if (window_of(space) == 0 && access.bytes <= grid_.nowhere.size()) {
    // A vector that is read across the end has its first bytes right. One that is written would lose them.
    const Page* start = find_page(access.address, 1);
    const std::uint64_t outside =
        start != nullptr ? start->range.address + start->range.bytes : access.address;
    if ((start == nullptr || kind == Access::read) && grid_.device.tolerates_overrun(outside)) {
      grid_.nowhere.fill(kUnsetByte);
      place = grid_.nowhere.data();
      if (start != nullptr)
        std::copy_n(start->data + (access.address - start->range.address), outside - access.address, place);
    }
  }
  if (place == nullptr) throw fault_for_access(space, access, kind, lane);
  if (!grid_.overrun) grid_.overrun = fault_for_access(space, access, kind, lane);
  return place;
}

/// An element that is partly written does not count: the rest of it may be a struct's padding.
void Warp::look_for_unwritten(const Page& page, Range access, Access kind, unsigned lane) {
  const Mask elements = kind == Access::update ? 1 : instruction_->computed_with;
  const std::size_t bytes = access.bytes / instruction_->elements;
  for_each_lane(elements, [&](unsigned element) {
    const Range part{access.address + element * bytes, bytes};
    if (grid_.computed_from_unwritten || !page.is_unwritten(part.address - page.range.address, bytes)) return;
    grid_.computed_from_unwritten = part;
    grid_.unwritten_reader = describe(lane, "read it");
  });
}

void Warp::fault_for_overrun(unsigned lane, const std::string& what) const {
  KernelFault illegal = make_fault(KernelFault::Code::illegal_address, lane, what);
  illegal.overran_own_memory = true;
  throw std::move(illegal);
}

KernelFault Warp::fault_for_access(Space space, Range access, Access kind, unsigned lane) const {
  const bool is_own = window_of(space) != 0;
  std::string what = (kind == Access::read ? "read " : "wrote ") + std::to_string(access.bytes) +
                     (access.bytes == 1 ? " byte at " : " bytes at ") + text::hex(access.address);
  if (is_own)
    what += space == Space::shared  ? " of shared memory"
            : space == Space::local ? " of local memory"
                                    : " of its parameters";
  if (access.address % access.bytes != 0)
    return make_fault(KernelFault::Code::misaligned_address, lane, what + ", which is not aligned");

  if (space == Space::shared) what += ", which has " + std::to_string(block_.shared().size()) + " bytes";
  KernelFault illegal = make_fault(KernelFault::Code::illegal_address, lane, what);
  illegal.overran_own_memory = is_own;
  if (!is_own) illegal.access = access;
  return illegal;
}

}  // namespace misfire::ptx
