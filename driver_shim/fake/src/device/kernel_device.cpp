#include "device/kernel_device.h"

#include "device/executor_launch.h"

#include <algorithm>
#include <cstdio>

namespace misfire::fake {
namespace {

/// Keeps a kernel that prints for ever from filling the host's memory.
constexpr std::size_t kMostPrintedBytes = std::size_t{64} << 20;

constexpr std::size_t kHeapUnit = 16;

std::size_t heap_cost(std::size_t bytes) { return (bytes + kHeapUnit - 1) / kHeapUnit * kHeapUnit; }

void write_output(const DeviceParts& parts, std::string text, std::FILE* file) {
  if (text.empty()) return;
  parts.outbox.when_unlocked([&listener = parts.options.on_kernel_output, text = std::move(text), file] {
    if (listener) return listener(text);
    std::fwrite(text.data(), 1, text.size(), file);
    std::fflush(file);
  });
}

}  // namespace

KernelDevice::~KernelDevice() {
  for (const auto& allocation : reached_) --allocation->shadow->launches;
  for (const auto& [bytes, address] : freed_) parts_.memory.release(address);
}

std::optional<ptx::Device::Piece> KernelDevice::map(std::uint64_t address) {
  const std::scoped_lock locked{*lock_};
  const auto& allocation = parts_.memory.find(address);
  if (!allocation) return std::nullopt;
  const CUmemAccess_flags rights = parts_.memory.rights(*allocation, {context_->handle, context_->device});
  if (rights == CU_MEM_ACCESS_FLAGS_PROT_NONE) return std::nullopt;
  if (reached_.insert(allocation).second) ++allocation->shadow->launches;
  // A host that polls can see a store, and queue more work, before this slice has ended.
  if (unattended != nullptr && allocation->is_host_visible()) parts_.checks.show_to_host(*unattended);
  Piece piece = piece_of(*allocation, address);
  piece.is_writable = rights == CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
  for (const Range gap : parts_.checks.unwritten(*allocation, {piece.range.address, piece.range.bytes}))
    piece.unwritten.push_back({gap.address, gap.bytes});
  return piece;
}

/// Hardware maps memory in whole granules, and notices nothing within the last.
bool KernelDevice::tolerates_overrun(std::uint64_t address) {
  if (!parts_.options.tolerate_overruns) return false;
  const std::scoped_lock locked{*lock_};
  const auto& allocations = parts_.memory.allocations();
  const auto above = allocations.upper_bound(address);
  if (above == allocations.begin() || parts_.released.find(address) != nullptr) return false;
  const Allocation& below = *std::prev(above)->second;
  const std::size_t granule = below.home == Home::device ? kGranularity : kHostPageBytes;
  return !below.range.contains(address) &&
         address - below.range.address < rounded_up(below.range.bytes, granule) &&
         parts_.memory.rights(below, {context_->handle, context_->device}) != CU_MEM_ACCESS_FLAGS_PROT_NONE;
}

const ptx::Texture* KernelDevice::texture(std::uint64_t handle) {
  if (const auto known = textures_.find(handle); known != textures_.end()) return &known->second;
  const std::scoped_lock locked{*lock_};
  const ptx::Texture* found = parts_.textures.find_for_kernel(handle);
  return found != nullptr ? &textures_.emplace(handle, *found).first->second : nullptr;
}

void KernelDevice::print(Output output, std::string_view text) {
  std::string& kept = output == Output::error ? errors_ : printed_;
  if (kept.size() + text.size() > kMostPrintedBytes) {
    lost_output_ = true;
  } else {
    kept += text;
  }
}

void KernelDevice::flush() {
  write_output(parts_, std::move(printed_), stdout);
  write_output(parts_, std::move(errors_), stderr);
  if (lost_output_) parts_.outbox.say("a kernel printed more than the limit of 64 MiB, and the rest is lost");
}

std::uint64_t KernelDevice::allocate(std::size_t bytes) {
  const std::scoped_lock locked{*lock_};
  Limits& limits = context_->limits;
  limits.is_heap_fixed = true;
  const std::size_t room = limits.heap_bytes - limits.heap_used;
  if (bytes == 0 || bytes > room || heap_cost(bytes) > room) return 0;

  std::optional<CUdeviceptr> address;
  // Without reuse, a loop of malloc and free would pile up blocks until the launch ends.
  if (const auto spare = freed_.lower_bound({bytes, 0}); spare != freed_.end() && spare->first == bytes) {
    address = spare->second;
    freed_.erase(spare);
  } else {
    address = parts_.memory.allocate(bytes, context_->handle, context_->device);
  }
  if (!address) return 0;
  parts_.memory.find(*address)->use = Use::heap;
  limits.heap_used += heap_cost(bytes);
  return *address;
}

bool KernelDevice::release(std::uint64_t address) {
  const std::scoped_lock locked{*lock_};
  const auto& block = parts_.memory.find(address);
  if (!block || block->use != Use::heap || block->range.address != address ||
      block->context != context_->handle || !freed_.emplace(block->range.bytes, address).second) {
    return false;
  }
  context_->limits.heap_used -= heap_cost(block->range.bytes);
  return true;
}

}  // namespace misfire::fake
