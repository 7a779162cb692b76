// What a launch did on the fake.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace misfire {

/// Bytes of device memory, or of host memory by its address.
struct AddressRange {
  CUdeviceptr address = 0;
  std::size_t bytes = 0;

  [[nodiscard]] bool contains(CUdeviceptr point) const noexcept {
    return point >= address && point - address < bytes;
  }
  [[nodiscard]] bool contains(AddressRange inner) const noexcept {
    return contains(inner.address) && inner.bytes <= bytes - (inner.address - address);
  }
  [[nodiscard]] bool overlaps(AddressRange other) const noexcept {
    return bytes != 0 && other.bytes != 0 && (contains(other.address) || other.contains(address));
  }

  friend bool operator==(const AddressRange&, const AddressRange&) = default;
};

/// What `FakeOptions::on_launch` hears once a launch has run. It is a plain value.
struct LaunchReport {
  std::string kernel;
  /// The code with which it faulted the device, if it did.
  CUresult fault = CUDA_SUCCESS;
  /// The device and pinned memory that it touched, in ascending order. For a stand-in, all that it asked for.
  std::vector<AddressRange> reads;
  std::vector<AddressRange> writes;
  /// The access that faulted because no allocation holds it.
  std::optional<AddressRange> illegal_access;
  /// Whether it faulted by leaving its shared, local or parameter memory.
  bool overran_own_memory = false;
  /// The first load of unwritten bytes whose value was used for more than storing it somewhere.
  std::optional<AddressRange> computed_from_unwritten;
};

}  // namespace misfire
