// The unified address space: device allocations and pinned host memory.
#pragma once

#include "storage.h"

#include <misfire/launch_report.h>

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace misfire::fake {

[[nodiscard]] inline CUdeviceptr address_of(const void* host) noexcept {
  return reinterpret_cast<CUdeviceptr>(host);
}

[[nodiscard]] std::string hex(std::uint64_t value);

using Range = AddressRange;

/// Only a buffer is the program's to free.
enum class Use { buffer, variable, constant, heap };

/// Queued work shares ownership, so that it never touches freed host memory.
struct Allocation {
  Allocation(std::size_t bytes, CUcontext owner, CUdevice on) noexcept
      : range{0, bytes}, context{owner}, device{on}, storage{bytes} {}

  [[nodiscard]] std::byte* touch(Range part) {
    return storage.touch(part.address - range.address, part.bytes);
  }

  Range range;
  CUcontext context;
  CUdevice device;
  bool pinned = false;
  Use use = Use::buffer;
  std::uint64_t id = 0;
  Storage storage;
};

class Memory {
 public:
  /// Linux puts no heap, stack or library here, and nor do the sanitizers.
  static constexpr Range kDeviceSpace{0x4000'0000'0000, 0x1000'0000'0000};

  Memory(std::size_t devices, std::uint64_t device_bytes) : capacity_{device_bytes}, used_(devices) {}

  /// Empty when there is no room. `bytes` is not zero.
  [[nodiscard]] std::optional<CUdeviceptr> allocate(std::size_t bytes, CUcontext context, CUdevice device,
                                                    std::size_t alignment = Storage::kAlignment);
  [[nodiscard]] std::optional<CUdeviceptr> allocate_pinned(std::size_t bytes, CUcontext context,
                                                           CUdevice device);

  /// False unless an allocation starts at the address.
  bool release(CUdeviceptr address);
  void release_all(CUcontext context);

  /// The allocation that holds this byte, or null. The reference is valid until memory is next released.
  [[nodiscard]] const std::shared_ptr<Allocation>& find(CUdeviceptr address) const;

  /// Where an access that was not allowed fell, such as "4 bytes past the end of the 16-byte allocation at
  /// 0x40".
  [[nodiscard]] std::string whereabouts(Range access) const;

  [[nodiscard]] std::uint64_t free_bytes(CUdevice device) const;
  [[nodiscard]] const auto& allocations() const noexcept { return allocations_; }

 private:
  using Map = std::map<CUdeviceptr, std::shared_ptr<Allocation>>;

  [[nodiscard]] std::optional<CUdeviceptr> place(std::size_t bytes);
  [[nodiscard]] std::uint64_t& account_of(const Allocation& allocation);
  CUdeviceptr add(std::shared_ptr<Allocation> allocation);
  Map::iterator remove(Map::iterator position);

  std::uint64_t capacity_;
  std::vector<std::uint64_t> used_;
  std::uint64_t pinned_bytes_ = 0;
  CUdeviceptr next_address_ = kDeviceSpace.address;
  std::uint64_t last_id_ = 0;
  Map allocations_;
  /// The latest allocations to be released, in a ring.
  std::array<Range, 256> released_{};
  std::size_t releases_ = 0;
  const std::shared_ptr<Allocation> none_;
};

}  // namespace misfire::fake
