// One range of the unified address space, and the bytes behind it.
#pragma once

#include "memory/advice.h"
#include "memory/shadow.h"
#include "memory/storage.h"

#include <misfire/launch_report.h>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>

namespace misfire::fake {

struct Physical;
class Pool;

using Range = AddressRange;

/// Of physical memory, mappings and reservations.
inline constexpr std::size_t kGranularity = std::size_t{2} << 20;
inline constexpr std::size_t kHostPageBytes = 4096;

[[nodiscard]] inline CUdeviceptr address_of(const void* host) noexcept {
  return reinterpret_cast<CUdeviceptr>(host);
}

/// `a * b + c`, or else a size that no memory has.
[[nodiscard]] constexpr std::size_t saturated(std::size_t a, std::size_t b, std::size_t c = 0) noexcept {
  std::size_t result = 0;
  return __builtin_mul_overflow(a, b, &result) || __builtin_add_overflow(result, c, &result) ? SIZE_MAX
                                                                                             : result;
}

/// The next multiple of `step`, or else a size that no memory has.
[[nodiscard]] constexpr std::size_t rounded_up(std::size_t bytes, std::size_t step) noexcept {
  return saturated(bytes / step + (bytes % step != 0 ? 1 : 0), step);
}

/// The driver packs allocations of up to half a granule together, and starts a granule for each larger one.
[[nodiscard]] constexpr std::size_t alignment_for(std::size_t bytes, std::size_t least) noexcept {
  return bytes > kGranularity / 2 && least < kGranularity ? kGranularity : least;
}

/// Where the bytes are. Host and managed memory is the host's to read and write, unless it is a mapping.
enum class Home { device, host, managed };

/// What made an allocation, and so what can end it.
enum class Use { buffer, pooled, registered, mapping, variable, constant, heap, graph, opened };

/// What each device may do. One that is not listed may do nothing.
class Grants {
 public:
  void set(CUdevice device, CUmemAccess_flags rights) { rights_[device] = rights; }

  [[nodiscard]] CUmemAccess_flags of(CUdevice device) const {
    const auto found = rights_.find(device);
    return found == rights_.end() ? CU_MEM_ACCESS_FLAGS_PROT_NONE : found->second;
  }

  [[nodiscard]] CUmemAccess_flags widest() const {
    CUmemAccess_flags most = CU_MEM_ACCESS_FLAGS_PROT_NONE;
    for (const auto& [device, rights] : rights_) most = rights > most ? rights : most;
    return most;
  }

 private:
  std::map<CUdevice, CUmemAccess_flags> rights_;
};

/// Queued work shares ownership, so that it never touches freed host memory.
struct Allocation {
  [[nodiscard]] std::byte* touch(Range part) const {
    return storage ? storage->touch(part.address - range.address, part.bytes)
                   : reinterpret_cast<std::byte*>(part.address);
  }

  /// Repeats the word over the part, as if from an address that is a multiple of 4. It has storage.
  void fill(Range part, std::uint32_t word) const {
    storage->fill(part.address - range.address, part.bytes, word);
  }

  [[nodiscard]] bool is_pinned() const noexcept { return home == Home::host; }
  /// Whether it has been exported or imported.
  [[nodiscard]] bool is_shared() const noexcept { return storage && storage->file() != nullptr; }
  /// Whether the host or another process can read or write its bytes without a call.
  [[nodiscard]] bool is_host_visible() const noexcept { return home != Home::device || is_shared(); }
  /// Whether it is a graph's, which has yet to allocate it.
  [[nodiscard]] bool awaits_first_launch() const noexcept {
    return use == Use::graph && is_freed && freed_by == hazards::Actor::unknown;
  }
  /// Whether the program asked for it, and has yet to give it back.
  [[nodiscard]] bool is_held() const noexcept {
    return !is_freed && use != Use::variable && use != Use::constant && use != Use::heap;
  }

  Range range;
  /// Null for pooled memory and mappings, which outlive contexts.
  CUcontext context = nullptr;
  CUdevice device = 0;
  Home home = Home::device;
  Use use = Use::buffer;
  /// As cuMemHostGetFlags gives them.
  unsigned host_flags = CU_MEMHOSTALLOC_DEVICEMAP;
  bool is_read_only = false;
  /// Whether every synchronous copy or fill that touches it waits.
  bool syncs_transfers = false;
  /// A free is queued. Earlier work still uses the memory, but the program cannot free it again.
  bool is_freed = false;
  /// The free has taken effect. Work that still has the allocation comes too late.
  bool is_gone = false;
  hazards::Actor created{};
  hazards::Actor freed_by{};
  std::uint64_t id = 0;
  /// Null for registered memory, whose bytes are the program's. Mappings of the same memory share it.
  std::shared_ptr<Storage> storage;
  std::shared_ptr<Shadow> shadow;
  std::shared_ptr<Pool> pool;
  /// How many addresses its pool can hand out again after its free.
  std::size_t block_bytes = 0;
  /// The free of the allocation that had its address, if the host had not seen that when this one was made.
  std::optional<hazards::Access> earlier_free;
  /// Not 0 if another process owns the memory, which then is charged to nobody: how often it has to be
  /// closed.
  std::uint64_t opens = 0;
  std::shared_ptr<Physical> physical;
  Grants grants;     ///< of a mapping
  AdviceMap advice;  ///< of managed memory
  /// For Use::graph, which keeps its addresses: called in place of ending it, when a free takes effect.
  std::function<void()> on_free;
};

/// What cuMemCreate makes. It lasts while it has a reference or a mapping.
struct Physical : std::enable_shared_from_this<Physical> {
  [[nodiscard]] Home home() const noexcept {
    return properties.location.type == CU_MEM_LOCATION_TYPE_DEVICE ? Home::device : Home::host;
  }
  [[nodiscard]] CUdevice device() const noexcept {
    return home() == Home::device ? properties.location.id : 0;
  }

  const void* handle = nullptr;
  CUmemAllocationProp properties{};
  std::size_t bytes = 0;
  std::uint64_t references = 1;
  std::set<CUdeviceptr> mappings;
  /// It counts against the device of the process that made it.
  bool is_imported = false;
  std::shared_ptr<Storage> storage;
  std::shared_ptr<Shadow> shadow = std::make_shared<Shadow>();
};

}  // namespace misfire::fake
