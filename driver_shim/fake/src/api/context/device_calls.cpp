// Initialisation, versions, error names and device queries.
#include "api/bind.h"
#include "api/textures/array_format.h"
#include "base/device_facts.h"
#include "base/environment.h"

#include <misfire/detail/quoting.h>
#include <misfire/detail/result_words.h>
#include <misfire/detail/text.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <numeric>

namespace misfire::fake {
namespace {

CUresult read_environment(Request& request) {
  System& system = request.system;
  const auto variable = [&](const char* name) {
    return system.options.reads_environment ? std::getenv(name) : nullptr;
  };
  std::optional boards = std::vector<int>(system.devices.size());
  std::iota(boards->begin(), boards->end(), 0);
  if (const char* list = variable("CUDA_VISIBLE_DEVICES")) {
    boards = visible_boards(list, system.options.devices);
    if (!boards)
      return request.report(CUDA_ERROR_INVALID_DEVICE, "CUDA_VISIBLE_DEVICES names a device twice");
    if (boards->empty()) {
      system.outbox.say("CUDA_VISIBLE_DEVICES is " + text::cite(list) + ", which leaves none of the fake's " +
                        text::counted(system.devices.size(), "device"));
      return CUDA_ERROR_NO_DEVICE;
    }
  }
  system.boards = std::move(*boards);
  system.devices.resize(system.boards.size());
  const char* blocking = variable("CUDA_LAUNCH_BLOCKING");
  system.blocks_launches = blocking != nullptr && std::strtol(blocking, nullptr, 10) == 1;
  const char* loading = variable("CUDA_MODULE_LOADING");
  system.loads_eagerly = loading != nullptr && strcasecmp(loading, "EAGER") == 0;
  return CUDA_SUCCESS;
}

CUresult init(Request& request, unsigned flags) {
  if (flags != 0) return CUDA_ERROR_INVALID_VALUE;
  if (request.system.devices.empty()) return CUDA_ERROR_NO_DEVICE;
  watch_forks();
  if (request.system.shared.initialised_in == 0) {
    if (const CUresult code = read_environment(request); code != CUDA_SUCCESS) return code;
    request.system.shared.init_call = name_for_program(request.call);
    request.system.shared.init_site = request.call.site;
  }
  request.system.shared.initialised_in = process_generation();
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

CUresult get_error_string(const FakeOptions& /*options*/, CUresult code, const char** text) {
  if (text == nullptr) return CUDA_ERROR_INVALID_VALUE;
  *text = detail::result_text(detail::Api::driver, code);
  return *text == nullptr ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

template <class Output, class Value>
CUresult answer_for(Request& request, CUdevice ordinal, Output* output, Value value) {
  if (output == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const auto device = request.device(ordinal);
  return device ? answer(output, value) : device.error();
}

CUresult get_device_count(Request& request, int* count) {
  return answer(count, static_cast<int>(request.system.devices.size()));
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

/// 0 for a device that does not exist.
int board_of(const Request& request, CUdevice ordinal) {
  const auto index = static_cast<std::size_t>(ordinal);
  return index < request.system.boards.size() ? request.system.boards[index] : 0;
}

CUresult get_device_uuid(Request& request, CUuuid* output, CUdevice ordinal) {
  return answer_for(request, ordinal, output, uuid_of_board(board_of(request, ordinal)));
}

template <class Size>
CUresult get_total_memory(Request& request, Size* bytes, CUdevice ordinal) {
  const auto total =
      std::min<std::uint64_t>(request.system.options.device_memory, std::numeric_limits<Size>::max());
  return answer_for(request, ordinal, bytes, static_cast<Size>(total));
}

constexpr int bus_of(int board) { return board + 1; }

/// Each device is a board of its own, on its own bus, in a host with one memory node.
std::optional<int> placement_attribute(CUdevice_attribute attribute, int board) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID: return bus_of(board);
    case CU_DEVICE_ATTRIBUTE_MULTI_GPU_BOARD_GROUP_ID: return board;
    case CU_DEVICE_ATTRIBUTE_GPU_PCI_DEVICE_ID: return 0x2330'10de;
    case CU_DEVICE_ATTRIBUTE_GPU_PCI_SUBSYSTEM_ID: return 0x16c1'10de;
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
  if (!value) value = placement_attribute(attribute, board_of(request, ordinal));
  return value ? answer(output, *value) : request.unmodelled("device attribute " + std::to_string(attribute));
}

CUresult get_compute_capability(Request& request, int* major, int* minor, CUdevice ordinal) {
  if (minor == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const CUresult code = answer_for(request, ordinal, major, int{kArchitecture / 10});
  return code == CUDA_SUCCESS ? answer(minor, int{kArchitecture % 10}) : code;
}

CUresult get_bus_id(Request& request, char* text, int length, CUdevice ordinal) {
  if (text == nullptr || length <= 0) return CUDA_ERROR_INVALID_VALUE;
  if (const auto device = request.device(ordinal); !device) return device.error();
  const int needed = std::snprintf(text, static_cast<std::size_t>(length), "0000:%02X:00.0",
                                   static_cast<unsigned>(bus_of(board_of(request, ordinal))));
  return needed < length ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

/// The text is `domain:bus:device.function` in hexadecimal, with or without the domain and the function.
CUresult get_device_by_bus_id(Request& request, CUdevice* output, const char* text) {
  if (output == nullptr || text == nullptr) return CUDA_ERROR_INVALID_VALUE;
  std::vector<unsigned long> fields;
  char* end = nullptr;
  for (const char* next = text; next == text || *end == ':'; next = end + 1) {
    fields.push_back(std::strtoul(next, &end, 16));
    if (end == next) return CUDA_ERROR_INVALID_VALUE;
  }
  if (fields.size() == 2) fields.insert(fields.begin(), 0);
  if (fields.size() != 3) return CUDA_ERROR_INVALID_VALUE;
  fields.push_back(*end == '.' ? std::strtoul(end + 1, nullptr, 16) : 0);
  for (CUdevice ordinal = 0; ordinal < std::ssize(request.system.devices); ++ordinal) {
    if (fields ==
        std::vector<unsigned long>{0, static_cast<unsigned long>(bus_of(board_of(request, ordinal))), 0, 0})
      return answer(output, ordinal);
  }
  return CUDA_ERROR_INVALID_DEVICE;
}

CUresult get_device_properties(Request& request, CUdevprop* output, CUdevice ordinal) {
  constexpr auto fact = [](CUdevice_attribute attribute) {
    return static_cast<int>(device_limit(attribute));
  };
  constexpr CUdevprop kProperties{
      .maxThreadsPerBlock = fact(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
      .maxThreadsDim = {fact(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X), fact(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                        fact(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)},
      .maxGridSize = {fact(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X), fact(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
                      fact(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)},
      .sharedMemPerBlock = fact(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK),
      .totalConstantMemory = fact(CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY),
      .SIMDWidth = fact(CU_DEVICE_ATTRIBUTE_WARP_SIZE),
      .memPitch = fact(CU_DEVICE_ATTRIBUTE_MAX_PITCH),
      .regsPerBlock = fact(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK),
      .clockRate = fact(CU_DEVICE_ATTRIBUTE_CLOCK_RATE),
      .textureAlign = fact(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT)};
  return answer_for(request, ordinal, output, kProperties);
}

CUresult get_linear_texture_width(Request& request, std::size_t* output, CUarray_format format,
                                  unsigned channels, CUdevice ordinal) {
  constexpr std::size_t kMostTexels = std::size_t{1} << 30;
  constexpr std::size_t kMostBytes = std::size_t{1} << 32;
  ptx::Texture texel;
  const CUresult code = set_format(request, texel, format, channels);
  if (code != CUDA_SUCCESS) return code;
  return answer_for(request, ordinal, output,
                    std::min(kMostTexels, kMostBytes / texel.channels / texel.channel_bytes));
}

/// Execution affinity needs MPS.
CUresult get_affinity_support(Request& request, int* output, CUexecAffinityType /*type*/, CUdevice ordinal) {
  return answer_for(request, ordinal, output, 0);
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
  bindings.bind<get_bus_id, Entry::cuDeviceGetPCIBusId>();
  bindings.bind<get_device_by_bus_id, Entry::cuDeviceGetByPCIBusId>();
  bindings.bind<get_device_properties, Entry::cuDeviceGetProperties>();
  bindings.bind<get_linear_texture_width, Entry::cuDeviceGetTexture1DLinearMaxWidth>();
  bindings.bind<get_affinity_support, Entry::cuDeviceGetExecAffinitySupport>();
}

}  // namespace misfire::fake
