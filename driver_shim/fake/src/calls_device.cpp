// Initialisation, versions, error names and device queries.
#include "bind.h"
#include "device_facts.h"

#include <misfire/result_code.h>

#include <algorithm>
#include <cstring>
#include <limits>

namespace misfire::fake {
namespace {

CUresult init(Request& request, unsigned flags) {
  if (flags != 0) return CUDA_ERROR_INVALID_VALUE;
  if (request.system.devices.empty()) return CUDA_ERROR_NO_DEVICE;
  watch_forks();
  request.system.initialised_in = process_generation();
  return CUDA_SUCCESS;
}

CUresult get_driver_version(const FakeOptions& options, int* version) {
  return answer(version, options.driver_version);
}

CUresult get_error_name(const FakeOptions& /*options*/, CUresult code, const char** text) {
  if (text == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const std::string_view name = result_name(code);
  *text = name.empty() ? nullptr : name.data();
  return name.empty() ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

/// The code's name as words, such as "out of memory".
std::string error_words(const ResultName& result) {
  if (result.code == CUDA_SUCCESS) return "no error";
  std::string words{result.name.substr(std::string_view{"CUDA_ERROR_"}.size())};
  for (char& c : words) {
    if (c == '_') c = ' ';
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return words;
}

CUresult get_error_string(const FakeOptions& /*options*/, CUresult code, const char** text) {
  // Never destroyed, since programs print errors from their exit handlers.
  static const auto* const strings = [] {
    auto* all = new std::unordered_map<int, std::string>;
    for (const ResultName& result : all_results()) all->emplace(result.code, error_words(result));
    return all;
  }();
  if (text == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const auto found = strings->find(code);
  *text = found == strings->end() ? nullptr : found->second.c_str();
  return *text == nullptr ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

template <class Output, class Value>
CUresult answer_for(Request& request, CUdevice ordinal, Output* output, Value value) {
  if (output == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const auto device = request.device(ordinal);
  return device ? answer(output, value) : device.error();
}

CUresult get_device_count(Request& request, int* count) {
  return answer(count, request.system.options.devices);
}

CUresult get_device(Request& request, CUdevice* device, int ordinal) {
  return answer_for(request, ordinal, device, ordinal);
}

CUresult get_device_name(Request& request, char* name, int length, CUdevice ordinal) {
  if (name == nullptr || length <= 0) return CUDA_ERROR_INVALID_VALUE;
  if (const auto device = request.device(ordinal); !device) return device.error();
  constexpr std::string_view kName = "Misfire fake H100 80GB HBM3";
  name[kName.copy(name, static_cast<std::size_t>(length) - 1)] = '\0';
  return CUDA_SUCCESS;
}

CUresult get_device_uuid(Request& request, CUuuid* output, CUdevice ordinal) {
  constexpr std::string_view kPrefix = "misfire-fake";
  CUuuid uuid{};
  kPrefix.copy(uuid.bytes, kPrefix.size());
  std::memcpy(uuid.bytes + kPrefix.size(), &ordinal, sizeof ordinal);
  return answer_for(request, ordinal, output, uuid);
}

template <class Size>
CUresult get_total_memory(Request& request, Size* bytes, CUdevice ordinal) {
  const auto total =
      std::min<std::uint64_t>(request.system.options.device_memory, std::numeric_limits<Size>::max());
  return answer_for(request, ordinal, bytes, static_cast<Size>(total));
}

/// Each device is a board of its own, on its own bus, in a host with one memory node.
std::optional<int> placement_attribute(CUdevice_attribute attribute, CUdevice ordinal) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID: return ordinal + 1;
    case CU_DEVICE_ATTRIBUTE_MULTI_GPU_BOARD_GROUP_ID: return ordinal;
    case CU_DEVICE_ATTRIBUTE_NUMA_ID: return -1;
    case CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID:
    case CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID:
    case CU_DEVICE_ATTRIBUTE_HOST_NUMA_ID: return 0;
    default: return std::nullopt;
  }
}

CUresult get_device_attribute(Request& request, int* output, CUdevice_attribute attribute, CUdevice ordinal) {
  if (const auto device = request.device(ordinal); !device) return device.error();
  if (attribute < 1 || attribute >= CU_DEVICE_ATTRIBUTE_MAX) return CUDA_ERROR_INVALID_VALUE;
  std::optional<int> value = recorded_attribute(attribute);
  if (!value) value = placement_attribute(attribute, ordinal);
  return value ? answer(output, *value) : request.unmodelled("device attribute " + std::to_string(attribute));
}

CUresult get_compute_capability(Request& request, int* major, int* minor, CUdevice ordinal) {
  if (minor == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const CUresult code = answer_for(request, ordinal, major, int{kArchitecture / 10});
  return code == CUDA_SUCCESS ? answer(minor, int{kArchitecture % 10}) : code;
}

}  // namespace

void bind_device_calls(Bindings& bindings) {
  bindings.bind<init, Entry::cuInit>();
  bindings.bind<get_driver_version, Entry::cuDriverGetVersion>();
  bindings.bind<get_error_name, Entry::cuGetErrorName>();
  bindings.bind<get_error_string, Entry::cuGetErrorString>();
  bindings.bind<get_device_count, Entry::cuDeviceGetCount>();
  bindings.bind<get_device, Entry::cuDeviceGet>();
  bindings.bind<get_device_name, Entry::cuDeviceGetName>();
  bindings.bind<get_device_uuid, Entry::cuDeviceGetUuid_v1, Entry::cuDeviceGetUuid>();
  bindings.bind<get_total_memory<unsigned>, Entry::cuDeviceTotalMem_v1>();
  bindings.bind<get_total_memory<std::size_t>, Entry::cuDeviceTotalMem>();
  bindings.bind<get_device_attribute, Entry::cuDeviceGetAttribute>();
  bindings.bind<get_compute_capability, Entry::cuDeviceComputeCapability>();
}

}  // namespace misfire::fake
