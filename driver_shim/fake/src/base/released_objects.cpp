#include "base/released_objects.h"

namespace misfire::fake {
namespace {

constexpr std::size_t kMostObjects = 16384;
constexpr std::size_t kMostHostObjects = 1024;
constexpr std::size_t kMostHostBytes = std::size_t{64} << 20;

}  // namespace

void ReleasedObjects::add(ReleasedObject object) {
  object.went_with_context = is_ending_context_;
  if (object.host_memory) {
    host_order_.emplace_back(object.address, object.bytes);
    host_bytes_ += object.bytes;
  } else {
    order_.push_back(object.address);
    if (object.may_repeat) ++repeats_[object.address];
  }
  objects_[object.address] = std::move(object);

  for (; order_.size() > kMostObjects; order_.pop_front()) {
    if (const auto repeated = repeats_.find(order_.front()); repeated != repeats_.end()) {
      if (--repeated->second != 0) continue;
      repeats_.erase(repeated);
    }
    objects_.erase(order_.front());
  }
  while (host_order_.size() > kMostHostObjects || (host_order_.size() > 1 && host_bytes_ > kMostHostBytes)) {
    objects_.erase(host_order_.front().first);
    host_bytes_ -= host_order_.front().second;
    host_order_.pop_front();
  }
}

void ReleasedObjects::forget(std::uint64_t address, std::size_t bytes) {
  if (const ReleasedObject* first = find(address)) objects_.erase(std::uint64_t{first->address});
  objects_.erase(objects_.lower_bound(address), objects_.lower_bound(address + bytes));
}

const ReleasedObject* ReleasedObjects::find(std::uint64_t address) const {
  auto above = objects_.upper_bound(address);
  if (above == objects_.begin()) return nullptr;
  const ReleasedObject& object = (--above)->second;
  return address - object.address < object.bytes ? &object : nullptr;
}

}  // namespace misfire::fake
