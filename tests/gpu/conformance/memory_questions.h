// What the questions about memory share.
#pragma once

#include "harness.h"

namespace misfire::conformance {

inline constexpr std::size_t kMiB = std::size_t{1} << 20;
inline constexpr CUresult kInvalid = CUDA_ERROR_INVALID_VALUE;
inline constexpr CUmemLocation kDevice0{CU_MEM_LOCATION_TYPE_DEVICE, 0};
inline constexpr CUmemLocation kNoSuchDevice{CU_MEM_LOCATION_TYPE_DEVICE, 99};
inline constexpr CUmemLocation kHost{CU_MEM_LOCATION_TYPE_HOST, 0};
inline constexpr CUmemLocation kHostNode0{CU_MEM_LOCATION_TYPE_HOST_NUMA, 0};
inline constexpr CUmemLocation kNowhere{};

[[nodiscard]] inline CUdeviceptr address_of(const void* host) { return reinterpret_cast<CUdeviceptr>(host); }
[[nodiscard]] inline unsigned* words_at(CUdeviceptr address) { return reinterpret_cast<unsigned*>(address); }

/// A pointer attribute, or the negated code with which the query failed.
[[nodiscard]] inline std::int64_t pointer_fact(const Driver& cu, CUpointer_attribute attribute,
                                               CUdeviceptr address) {
  std::int64_t value[2] = {};
  const CUresult code = cu.cuPointerGetAttribute(value, attribute, address);
  return code == CUDA_SUCCESS ? value[0] : -std::int64_t{code};
}

[[nodiscard]] inline CUdeviceptr allocate_managed(const Driver& cu, std::size_t bytes) {
  CUdeviceptr address = 0;
  SUCCEEDS(cu.cuMemAllocManaged(&address, bytes, CU_MEM_ATTACH_GLOBAL));
  return address;
}

[[nodiscard]] inline CUdeviceptr allocate_in_order(const Driver& cu, std::size_t bytes, CUstream stream) {
  CUdeviceptr address = 0;
  SUCCEEDS(cu.cuMemAllocAsync(&address, bytes, stream));
  return address;
}

[[nodiscard]] inline CUmemAllocationProp physical_at(CUmemLocation location) {
  return {.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = location};
}

/// Four reserved pages, and a page of physical memory that is not mapped yet.
struct Reserved {
  static constexpr std::size_t kPage = 2 * kMiB;

  explicit Reserved(const Driver& driver) : cu{driver}, handle{create(kPage)} {
    SUCCEEDS(cu.cuMemAddressReserve(&start, 4 * kPage, 0, 0, 0));
  }

  [[nodiscard]] CUmemGenericAllocationHandle create(std::size_t bytes, CUmemLocation where = kDevice0) const {
    CUmemGenericAllocationHandle created = 0;
    const CUmemAllocationProp properties = physical_at(where);
    SUCCEEDS(cu.cuMemCreate(&created, bytes, &properties, 0));
    return created;
  }

  [[nodiscard]] CUdeviceptr page(std::size_t index) const { return start + index * kPage; }

  [[nodiscard]] CUresult allow(CUdeviceptr address, std::size_t bytes,
                               CUmemAccess_flags flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE,
                               CUmemLocation who = kDevice0) const {
    const CUmemAccessDesc access{who, flags};
    return cu.cuMemSetAccess(address, bytes, &access, 1);
  }

  void map(std::size_t index, CUmemGenericAllocationHandle physical, std::size_t pages = 1) const {
    SUCCEEDS(cu.cuMemMap(page(index), pages * kPage, 0, physical, 0));
    SUCCEEDS(allow(page(index), pages * kPage));
  }

  const Driver& cu;
  CUmemGenericAllocationHandle handle;
  CUdeviceptr start = 0;
};

}  // namespace misfire::conformance
