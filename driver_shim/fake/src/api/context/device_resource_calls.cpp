// A device's multiprocessors as a resource, its splits, and the descriptions that green contexts are made
// from.
#include "api/bind.h"

#include "api/context/device_resources.h"
#include "base/raw_values.h"
#include "code/resources.h"

#include <algorithm>
#include <span>

namespace misfire::fake {
namespace {

/// The multiprocessors of a group come in multiples of one of these.
constexpr unsigned kCoscheduledStep = 8;
constexpr unsigned kFinestStep = 2;
/// A group of eight lies within one of the device's clusters, whose sizes are uneven.
constexpr unsigned kMostGroupsOfEight = 15;

/// A description has no state, and no call ends it, so its handle holds all of it.
constexpr std::uintptr_t kDescriptionTag = std::uintptr_t{0xc1} << 48;
constexpr unsigned kDescribedDeviceShift = 16;
constexpr unsigned kDescribedCountShift = 4;

/// Kept in the part of a CUdevResource that is the driver's own.
struct ResourceOrigin {
  CUdevice device = 0;
  /// The size of the groups of the split that made it, or 0 for all that a device or a context has. The
  /// driver does not tell equal splits apart.
  unsigned split = 0;
};

ResourceOrigin origin_of(const CUdevResource& resource) {
  return read_raw<ResourceOrigin>(resource._internal_padding);
}

CUdevResource resource_with(CUdevSmResource multiprocessors, ResourceOrigin origin) {
  CUdevResource resource{};
  resource.type = CU_DEV_RESOURCE_TYPE_SM;
  std::memcpy(resource._internal_padding, &origin, sizeof origin);
  resource.sm = multiprocessors;
  return resource;
}

CUresult check_resource(Request& request, const CUdevResource& resource) {
  if (number_in(resource.type) != CU_DEV_RESOURCE_TYPE_SM) return CUDA_ERROR_INVALID_RESOURCE_TYPE;
  if (request.device(origin_of(resource).device) && resource.sm.smCount - 1 < kMultiprocessors)
    return CUDA_SUCCESS;
  return request.fail(CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION, "the driver did not make this resource");
}

CUresult get_device_resource(Request& request, CUdevice ordinal, CUdevResource* output,
                             CUdevResourceType type) {
  const auto device = request.device(ordinal);
  return device ? answer_resource(output, type, all_multiprocessors(ordinal)) : device.error();
}

CUresult split_by_count(Request& request, CUdevResource* groups, unsigned* count, const CUdevResource* input,
                        CUdevResource* remainder, unsigned flags, unsigned least) {
  constexpr unsigned kOpposed =
      CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING | CU_DEV_SM_RESOURCE_SPLIT_MAX_POTENTIAL_CLUSTER_SIZE;
  if (count == nullptr || input == nullptr || (groups != nullptr && *count == 0) ||
      (flags & kOpposed) == kOpposed)
    return CUDA_ERROR_INVALID_VALUE;
  if (const CUresult code = check_resource(request, *input); code != CUDA_SUCCESS) return code;
  ResourceOrigin origin = origin_of(*input);
  const unsigned total = input->sm.smCount;
  if (origin.split != 0) {
    return request.fail(CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION,
                        "the result of a split can be split only by way of a green context");
  }
  if (least > total) {
    return request.fail(CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION,
                        "the resource has only " + std::to_string(total) + " multiprocessors");
  }
  const unsigned step =
      (flags & CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING) != 0 ? kFinestStep : kCoscheduledStep;
  const unsigned size = std::min(static_cast<unsigned>(rounded_up(std::max(least, 1U), step)), total);
  unsigned possible = total / size;
  if (step == kCoscheduledStep) possible = std::min(possible, kMostGroupsOfEight);
  *count = groups == nullptr ? possible : std::min(*count, possible);
  if (groups == nullptr) return CUDA_SUCCESS;
  origin.split = size;
  std::fill_n(groups, *count, resource_with({size}, origin));
  const unsigned left = total - *count * size;
  if (remainder != nullptr) *remainder = left != 0 ? resource_with({left}, origin) : CUdevResource{};
  return CUDA_SUCCESS;
}

CUresult describe_resources(Request& request, CUdevResourceDesc* output, const CUdevResource* resources,
                            unsigned count) {
  if (output == nullptr || resources == nullptr || count == 0) return CUDA_ERROR_INVALID_VALUE;
  const ResourceOrigin first = origin_of(*resources);
  std::uintptr_t total = 0;
  for (const CUdevResource& resource : std::span{resources, count}) {
    if (const CUresult code = check_resource(request, resource); code != CUDA_SUCCESS) return code;
    const ResourceOrigin origin = origin_of(resource);
    total += resource.sm.smCount;
    if (origin.device != first.device || origin.split != first.split || total > kMultiprocessors)
      return request.fail(CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION,
                          "the resources are not parts of one split");
  }
  const auto device = static_cast<std::uintptr_t>(first.device);
  return answer(output,
                reinterpret_cast<CUdevResourceDesc>(kDescriptionTag | device << kDescribedDeviceShift |
                                                    total << kDescribedCountShift));
}

}  // namespace

Multiprocessors all_multiprocessors(CUdevice device) noexcept { return {device, kMultiprocessors}; }

CUresult answer_resource(CUdevResource* output, const CUdevResourceType& type, Multiprocessors share) {
  if (output == nullptr) return CUDA_ERROR_INVALID_VALUE;
  if (number_in(type) != CU_DEV_RESOURCE_TYPE_SM) return CUDA_ERROR_INVALID_RESOURCE_TYPE;
  return answer(output, resource_with({share.count, kCoscheduledStep, kCoscheduledStep}, {share.device}));
}

std::optional<Multiprocessors> described_by(CUdevResourceDesc handle) noexcept {
  const std::uintptr_t bits = reinterpret_cast<std::uintptr_t>(handle) ^ kDescriptionTag;
  const unsigned count = static_cast<std::uint16_t>(bits) >> kDescribedCountShift;
  if (bits >> kDescribedDeviceShift > INT32_MAX || count - 1 >= kMultiprocessors) return std::nullopt;
  return Multiprocessors{static_cast<CUdevice>(bits >> kDescribedDeviceShift), count};
}

void bind_device_resource_calls(Bindings& bindings) {
  bindings.bind<get_device_resource, Entry::cuDeviceGetDevResource>();
  bindings.bind<split_by_count, Entry::cuDevSmResourceSplitByCount>();
  bindings.bind<describe_resources, Entry::cuDevResourceGenerateDesc>();
}

}  // namespace misfire::fake
