#include "harness.h"

#include <misfire/result_code.h>

#include <array>
#include <string>

namespace misfire::conformance {
namespace {

CONFORMANCE(Devices, AreFoundByTheirBusId) {
  SUCCEEDS(cu.cuInit(0));
  std::array<char, 13> text{};
  CUdevice device = 7;
  SUCCEEDS(cu.cuDeviceGetPCIBusId(text.data(), 13, 0));
  const std::string id = text.data();
  ASSERT_EQ(id.size(), 12U);
  ANSWERS(cu.cuDeviceGetPCIBusId(text.data(), 12, 0), CUDA_ERROR_INVALID_VALUE);
  HOLDS(text.data() == id.substr(0, 11));
  ANSWERS(cu.cuDeviceGetPCIBusId(text.data(), 0, 0), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuDeviceGetPCIBusId(nullptr, 13, 0), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuDeviceGetPCIBusId(text.data(), 13, 99), CUDA_ERROR_INVALID_DEVICE);
  const auto find = [&](const std::string& wanted) {
    return cu.cuDeviceGetByPCIBusId(&device, wanted.c_str());
  };
  SUCCEEDS(find(id));
  ANSWERS(device, 0);
  SUCCEEDS(find(id.substr(0, 10)));
  SUCCEEDS(find("0000" + id));
  if (id.starts_with("0000:")) SUCCEEDS(find(id.substr(5)));
  ANSWERS(find(id.substr(0, 11) + "1"), CUDA_ERROR_INVALID_DEVICE);
  ANSWERS(find("7777:ee:1f.0"), CUDA_ERROR_INVALID_DEVICE);
  ANSWERS(find("junk"), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuDeviceGetByPCIBusId(&device, nullptr), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuDeviceGetByPCIBusId(nullptr, id.c_str()), CUDA_ERROR_INVALID_VALUE);
}

CONFORMANCE(Devices, HaveEveryAttributeAndTheOldProperties) {
  SUCCEEDS(cu.cuInit(0));
  int value = 0;
  for (int attribute = 1; attribute < CU_DEVICE_ATTRIBUTE_MAX; ++attribute) {
    SUCCEEDS(cu.cuDeviceGetAttribute(&value, static_cast<CUdevice_attribute>(attribute), 0));
  }
  SUCCEEDS(cu.cuDeviceGetAttribute(&value, CU_DEVICE_ATTRIBUTE_GPU_PCI_DEVICE_ID, 0));
  ANSWERS(value & 0xffff, 0x10de);
  CUdevprop properties{};
  SUCCEEDS(cu.cuDeviceGetProperties(&properties, 0));
  ANSWERS(properties.maxThreadsDim[2], 64);
  ANSWERS(properties.maxGridSize[1], 65535);
  ANSWERS(properties.sharedMemPerBlock, 49152);
  ANSWERS(properties.textureAlign, 512);
  ANSWERS(cu.cuDeviceGetProperties(nullptr, 0), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuDeviceGetProperties(&properties, 99), CUDA_ERROR_INVALID_DEVICE);
  int minor = 1;
  SUCCEEDS(cu.cuDeviceComputeCapability(&value, &minor, 0));
  ANSWERS(10 * value + minor, 90);
  unsigned bytes = 0;
  SUCCEEDS(cu.cuDeviceTotalMem_v1(&bytes, 0));
  ANSWERS(bytes, 0xffff'ffff);
  SUCCEEDS(cu.cuDeviceGetExecAffinitySupport(&value, CU_EXEC_AFFINITY_TYPE_SM_COUNT, 0));
  ANSWERS(value, 0);
  ANSWERS(cu.cuDeviceGetExecAffinitySupport(&value, CU_EXEC_AFFINITY_TYPE_SM_COUNT, 99),
          CUDA_ERROR_INVALID_DEVICE);
}

CONFORMANCE(Devices, LimitALinearTextureByItsTexelsAndItsBytes) {
  SUCCEEDS(cu.cuInit(0));
  std::size_t width = 0;
  SUCCEEDS(cu.cuDeviceGetTexture1DLinearMaxWidth(&width, CU_AD_FORMAT_UNSIGNED_INT8, 1, 0));
  ANSWERS(width, 1 << 30);
  SUCCEEDS(cu.cuDeviceGetTexture1DLinearMaxWidth(&width, CU_AD_FORMAT_FLOAT, 4, 0));
  ANSWERS(width, 1 << 28);
  ANSWERS(cu.cuDeviceGetTexture1DLinearMaxWidth(&width, CU_AD_FORMAT_FLOAT, 3, 0), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuDeviceGetTexture1DLinearMaxWidth(&width, CU_AD_FORMAT_FLOAT, 1, 99),
          CUDA_ERROR_INVALID_DEVICE);
}

CONFORMANCE(Errors, EachHaveANameAndAString) {
  const char* text = nullptr;
  for (const ResultName& result : all_results()) {
    SUCCEEDS(cu.cuGetErrorString(result.code, &text));
    SUCCEEDS(cu.cuGetErrorName(result.code, &text));
    HOLDS(text != nullptr && text == result.name);
  }
  const auto string_of = [&](CUresult code) {
    return std::string{cu.cuGetErrorString(code, &text) == CUDA_SUCCESS ? text : ""};
  };
  HOLDS(string_of(CUDA_SUCCESS) == "no error");
  HOLDS(string_of(CUDA_ERROR_INVALID_VALUE) == "invalid argument");
  HOLDS(string_of(CUDA_ERROR_ILLEGAL_ADDRESS) == "an illegal memory access was encountered");
  HOLDS(string_of(CUDA_ERROR_UNKNOWN) == "unknown error");
}

}  // namespace
}  // namespace misfire::conformance
