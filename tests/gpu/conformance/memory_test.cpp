#include "harness.h"

#include <array>

namespace misfire::conformance {
namespace {

CONFORMANCE(Memory, AFailedAllocationGivesNullAndDoesNoHarm) {
  const Gpu gpu{cu};
  CUdeviceptr address = 1;
  ANSWERS(cu.cuMemAlloc(&address, 0), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuMemAlloc(nullptr, 16), CUDA_ERROR_INVALID_VALUE);
  address = 1;
  ANSWERS(cu.cuMemAlloc(&address, std::size_t{1} << 44), CUDA_ERROR_OUT_OF_MEMORY);
  ANSWERS(address, 0);
  SUCCEEDS(cu.cuCtxSynchronize());
}

CONFORMANCE(Memory, IsFreedOnceAndByItsStart) {
  const Gpu gpu{cu};
  const CUdeviceptr address = gpu.allocate(100);
  CUdeviceptr base = 0;
  std::size_t bytes = 0;
  ANSWERS(address % 256, 0);
  SUCCEEDS(cu.cuMemGetAddressRange(&base, &bytes, address + 50));
  HOLDS(base == address && bytes == 100);
  ANSWERS(cu.cuMemFree(address + 8), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(cu.cuMemFree(address));
  ANSWERS(cu.cuMemFree(address), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuMemGetAddressRange(&base, &bytes, address), CUDA_ERROR_NOT_FOUND);
  HOLDS(base == 0 && bytes == 0);
  SUCCEEDS(cu.cuMemFree(0));
  SUCCEEDS(cu.cuCtxSynchronize());
}

CONFORMANCE(Memory, StartsAGranuleIfItIsLarge) {
  constexpr std::size_t kGranule = std::size_t{2} << 20;
  const Gpu gpu{cu};
  for (const std::size_t bytes : {kGranule, kGranule * 3 / 2 + 8, 100 * kGranule + 512}) {
    ANSWERS(gpu.allocate(8) % 512, 0);
    ANSWERS(gpu.allocate(bytes) % kGranule, 0);
  }
}

CONFORMANCE(Memory, OfAConstantCanBeWrittenThroughItsGlobalAddress) {
  const Gpu gpu{cu};
  CUmodule module = nullptr;
  CUdeviceptr table = 0;
  SUCCEEDS(cu.cuModuleLoadData(
      &module, ".version 8.0\n.target sm_75\n.address_size 64\n.visible .const .align 4 .b8 table[64];"));
  SUCCEEDS(cu.cuModuleGetGlobal(&table, nullptr, module, "table"));
  SUCCEEDS(gpu.store(table, 9));
  ANSWERS(gpu.read(table), 9);
}

CONFORMANCE(PinnedMemory, ChecksItsArguments) {
  const Gpu gpu{cu};
  auto* host = untouched<void*>();
  SUCCEEDS(cu.cuMemAllocHost(&host, 0));
  HOLDS(host == nullptr);
  host = untouched<void*>();
  ANSWERS(cu.cuMemHostAlloc(&host, 16, 0x100), CUDA_ERROR_INVALID_VALUE);
  HOLDS(host == nullptr);
  CUdeviceptr address = 1;
  ANSWERS(cu.cuMemHostGetDevicePointer(&address, &host, 0), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(address, 0);
  ANSWERS(cu.cuMemFreeHost(&host), CUDA_ERROR_INVALID_VALUE);
  unsigned* pinned = gpu.allocate_pinned(4);
  ANSWERS(cu.cuMemFree(reinterpret_cast<CUdeviceptr>(pinned)), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuMemFreeHost(reinterpret_cast<void*>(gpu.buffer)), CUDA_ERROR_INVALID_VALUE);
}

CONFORMANCE(PinnedMemory, HasTheSameAddressOnTheDevice) {
  const Gpu gpu{cu};
  unsigned* pinned = gpu.allocate_pinned(4);
  CUdeviceptr address = 0;
  SUCCEEDS(cu.cuMemHostGetDevicePointer(&address, pinned + 1, 0));
  HOLDS(address == reinterpret_cast<CUdeviceptr>(pinned + 1));
  SUCCEEDS(gpu.store(address, 9));
  SUCCEEDS(cu.cuCtxSynchronize());
  ANSWERS(pinned[1], 9);
  SUCCEEDS(cu.cuMemFreeHost(pinned));
}

/// The outputs of one cuPointerGetAttributes, each of which starts as all ones.
struct PointerFacts {
  PointerFacts(const Driver& cu, CUdeviceptr address) {
    std::array attributes{CU_POINTER_ATTRIBUTE_CONTEXT,        CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                          CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                          CU_POINTER_ATTRIBUTE_RANGE_SIZE,     CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                          CU_POINTER_ATTRIBUTE_HOST_POINTER,   CU_POINTER_ATTRIBUTE_IS_MANAGED};
    void* outputs[] = {&context, &type, &ordinal, &start, &bytes, &on_device, &on_host, &managed};
    SUCCEEDS(cu.cuPointerGetAttributes(attributes.size(), attributes.data(), outputs, address));
  }

  std::int64_t context = -1;
  int type = -1;
  int ordinal = -1;
  std::int64_t start = -1;
  std::int64_t bytes = -1;
  std::int64_t on_device = -1;
  std::int64_t on_host = -1;
  int managed = -1;
};

CONFORMANCE(Pointers, DescribeTheirAllocation) {
  const Gpu gpu{cu};
  const PointerFacts device{cu, gpu.buffer + 8};
  ANSWERS(device.context, reinterpret_cast<std::int64_t>(gpu.context));
  ANSWERS(device.type, CU_MEMORYTYPE_DEVICE);
  ANSWERS(device.ordinal, 0);
  ANSWERS(device.start, gpu.buffer);
  ANSWERS(device.bytes, 1 << 20);
  ANSWERS(device.on_device, gpu.buffer + 8);
  ANSWERS(device.on_host, 0);
  ANSWERS(device.managed, 0);
  void* host = nullptr;
  ANSWERS(cu.cuPointerGetAttribute(&host, CU_POINTER_ATTRIBUTE_HOST_POINTER, gpu.buffer),
          CUDA_ERROR_INVALID_VALUE);

  const auto address = reinterpret_cast<CUdeviceptr>(gpu.allocate_pinned(4));
  const PointerFacts pinned{cu, address};
  ANSWERS(pinned.type, CU_MEMORYTYPE_HOST);
  ANSWERS(pinned.on_device, address);
  ANSWERS(pinned.on_host, address);
}

CONFORMANCE(Pointers, ThatAreUnknownFailOnlyTheSingleQuery) {
  const Gpu gpu{cu};
  unsigned type = 0;
  const auto address = reinterpret_cast<CUdeviceptr>(&type);
  ANSWERS(cu.cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address),
          CUDA_ERROR_INVALID_VALUE);
  const PointerFacts unknown{cu, address};
  ANSWERS(unknown.context, 0);
  ANSWERS(unknown.type, 0);
  ANSWERS(unknown.ordinal, -2);
  ANSWERS(unknown.start, -1);
  ANSWERS(unknown.bytes, -1);
  ANSWERS(unknown.on_device, 0);
  ANSWERS(unknown.on_host, address);
  ANSWERS(unknown.managed, 0);
}

}  // namespace
}  // namespace misfire::conformance
