#include "work.h"

#include "objects.h"

#include <algorithm>
#include <cstring>

namespace misfire::fake {
namespace {

// The virtual clock only has to be repeatable, and to grow with the work.
constexpr std::uint64_t kNanosecondsPerOperation = 2000;
constexpr std::uint64_t kBytesPerNanosecond = 32;

const Region* destination_of(const Work& work) {
  if (const auto* copy = std::get_if<Copy>(&work)) return &copy->to;
  if (const auto* staged = std::get_if<StagedCopy>(&work)) return &staged->to;
  if (const auto* fill = std::get_if<Fill>(&work)) return &fill->to;
  return nullptr;
}

bool points_into(const Launch& launch, Range range, const Memory& memory) {
  CUdeviceptr word = 0;
  for (std::size_t offset = 0; offset + sizeof word <= launch.parameters.size(); offset += sizeof word) {
    std::memcpy(&word, &launch.parameters[offset], sizeof word);
    const auto& allocation = memory.find(word);
    if (allocation && allocation->range.overlaps(range)) return true;
  }
  return false;
}

}  // namespace

void execute(const Work& work, std::uint64_t& clock) {
  clock += kNanosecondsPerOperation;
  if (const Region* to = destination_of(work)) clock += to->shape.bytes() / kBytesPerNanosecond;

  if (const auto* copy = std::get_if<Copy>(&work)) {
    transfer(*copy);
  } else if (const auto* staged = std::get_if<StagedCopy>(&work)) {
    transfer(*staged);
  } else if (const auto* fill = std::get_if<Fill>(&work)) {
    transfer(*fill);
  } else if (const auto* marker = std::get_if<Marker>(&work)) {
    if (marker->event && marker->event->recordings == marker->recording) marker->event->time = clock;
  }
}

bool refers_to(const Work& work, Range range, const Memory& memory) {
  if (const auto* launch = std::get_if<Launch>(&work)) return points_into(*launch, range, memory);
  if (const auto* copy = std::get_if<Copy>(&work); copy && copy->from.range.overlaps(range)) return true;
  const Region* to = destination_of(work);
  return to != nullptr && to->range.overlaps(range);
}

}  // namespace misfire::fake
