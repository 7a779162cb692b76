// cudaDeviceProp, as CUDA 12 and CUDA 13 lay it out.
#include <cstring>
#include <tuple>

#include "bind.h"
#include "contexts.h"

namespace misfire::cudart {
namespace {

struct Property {
  CUdevice_attribute attribute;
  std::size_t bytes;
  /// The one release that has it, or 0.
  int only_in;
};

#define MISFIRE_PROPERTY(attribute, member, only_in) \
  Property{CU_DEVICE_ATTRIBUTE_##attribute, sizeof(member), only_in},
#define MEMBER(name, attribute) MISFIRE_PROPERTY(attribute, cudaDeviceProp::name, 0)
#define NEW_IN_13(name, attribute) MISFIRE_PROPERTY(attribute, cudaDeviceProp::name, 13)
#define ONLY_IN_12(attribute) MISFIRE_PROPERTY(attribute, int, 12)
constexpr Property kProperties[] = {
#include "properties.inc"
};
#undef ONLY_IN_12
#undef NEW_IN_13
#undef MEMBER
#undef MISFIRE_PROPERTY

/// The list is in the structure's order, so each member lies at the next multiple of its size. Gives where
/// the last ends.
template <class Visit>
constexpr std::size_t lay_out(int release, Visit visit) {
  std::size_t offset = offsetof(cudaDeviceProp, sharedMemPerBlock);
  for (const Property& property : kProperties) {
    if (property.only_in != 0 && property.only_in != release) continue;
    offset = (offset + property.bytes - 1) / property.bytes * property.bytes;
    visit(property, offset);
    offset += property.bytes;
  }
  return offset;
}

constexpr std::size_t end_of_members(int release) {
  return lay_out(release, [](const Property&, std::size_t) {});
}

constexpr std::size_t kBytesIn12 = 1032;
/// The symbol without _v2 fills the structure of CUDA 11, which ends at reservedSharedMemPerBlock.
constexpr std::size_t kBytesIn11 = 728;
static_assert(end_of_members(13) == offsetof(cudaDeviceProp, hostNumaMultinodeIpcSupported) + sizeof(int));
static_assert(end_of_members(12) + 63 * sizeof(int) == kBytesIn12);

void get_properties(Request& request, cudaDeviceProp* output, int device) {
  require(output != nullptr);
  require_device(device);
  const Driver& driver = request.driver;
  cudaDeviceProp head{};
  check(driver.cuDeviceGetName(head.name, sizeof head.name, device));
  check(driver.cuDeviceGetUuid(&head.uuid, device));
  check(driver.cuDeviceTotalMem(&head.totalGlobalMem, device));

  std::array<std::byte, std::max(sizeof head, kBytesIn12)> bytes{};
  std::memcpy(bytes.data(), &head, sizeof head);
  lay_out(request.release, [&](const Property& property, std::size_t offset) {
    int value = 0;
    // An older driver does not know the newest attributes, which then stay zero.
    if (const CUresult code = driver.cuDeviceGetAttribute(&value, property.attribute, device);
        code != CUDA_ERROR_INVALID_VALUE)
      check(code);
    std::memcpy(&bytes[offset], &value, sizeof value);
  });
  std::memcpy(static_cast<void*>(output), bytes.data(),
              request.release == 13                                 ? sizeof head
              : request.is(RuntimeEntry::GetDeviceProperties_of_12) ? kBytesIn11
                                                                    : kBytesIn12);
}

/// The first of the devices that have most of the wanted name, compute capability and memory.
void choose_device(Request& request, int* output, const cudaDeviceProp* properties) {
  const cudaDeviceProp& wanted = given(properties);
  int& best = given(output);
  std::array<int, 2> capability{};
  lay_out(request.release, [&](const Property& property, std::size_t offset) {
    if (property.attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
      std::memcpy(capability.data(), reinterpret_cast<const std::byte*>(properties) + offset,
                  sizeof capability);
  });
  for (int device = 0, best_score = -1; device < device_count(); ++device) {
    char name[sizeof wanted.name] = "";
    std::size_t memory = 0;
    std::array<int, 2> has{};
    check(request.driver.cuDeviceGetName(name, sizeof name, device));
    check(request.driver.cuDeviceTotalMem(&memory, device));
    check(request.driver.cuDeviceComputeCapability(has.data(), &has[1], device));
    const int score = (std::strncmp(name, wanted.name, sizeof name) == 0 ? 1 : 0) +
                      (has >= capability ? 1 : 0) + (memory >= wanted.totalGlobalMem ? 1 : 0);
    if (score > best_score) std::tie(best, best_score) = std::tuple{device, score};
  }
}

}  // namespace

void bind_property_calls(Bindings& bindings) {
  bindings.bind<get_properties, RuntimeEntry::GetDeviceProperties>();
  bindings.bind<choose_device, RuntimeEntry::ChooseDevice>();
}

}  // namespace misfire::cudart
