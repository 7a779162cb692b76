#include "graphs/graph_memory.h"

#include <algorithm>

#include <utility>

namespace misfire::fake {

GraphAllocation::GraphAllocation(GraphMemory& all, std::shared_ptr<Allocation> memory,
                                 const CUDA_MEM_ALLOC_NODE_PARAMS& wanted)
    : parameters{wanted},
      all_{all},
      memory_{std::move(memory)},
      access_(wanted.accessDescs, wanted.accessDescs + wanted.accessDescCount) {
  parameters.accessDescs = access_.data();
  parameters.dptr = memory_->range.address;
  for (const CUmemAccessDesc& access : access_) memory_->grants.set(access.location.id, access.flags);
  memory_->grants.set(memory_->device, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
  memory_->on_free = [&all, address = parameters.dptr] { all.end_life(address); };
}

GraphAllocation::~GraphAllocation() {
  all_.known_.erase(parameters.dptr);
  all_.memory_.erase_for_graph(*memory_);
}

Work GraphAllocation::free(hazards::Actor actor) {
  set_counted(false);
  memory_->is_freed = true;
  memory_->freed_by = actor;
  return Release{memory_};
}

void GraphAllocation::begin_life(std::uint64_t number, const hazards::Stamp& usable_after) {
  begun_ = number;
  memory_->is_gone = ended_ >= begun_;
  drop_contents();
  Shadow& shadow = *memory_->shadow;
  shadow.history = {};
  shadow.is_written = {};
  shadow.usable_after = usable_after;
}

void GraphAllocation::drop_contents() {
  // A launch that is paused may point into them.
  if (memory_->shadow->launches == 0) memory_->storage = std::make_shared<Storage>(memory_->range.bytes);
}

void GraphAllocation::set_counted(bool is_counted) {
  if (std::exchange(is_counted_, is_counted) == is_counted) return;
  std::uint64_t& counted = all_.devices_[memory_->device].counted;
  counted = is_counted ? counted + cost() : counted - cost();
}

std::uint64_t GraphAllocation::cost() const noexcept {
  return rounded_up(parameters.bytesize, Storage::kAlignment);
}

std::shared_ptr<GraphAllocation> GraphMemory::create(const CUDA_MEM_ALLOC_NODE_PARAMS& parameters) {
  auto memory = memory_.add_for_graph(parameters.bytesize, parameters.poolProps.location.id);
  if (!memory) return nullptr;
  auto created = std::make_shared<GraphAllocation>(*this, std::move(memory), parameters);
  known_[created->parameters.dptr] = created;
  return created;
}

std::shared_ptr<GraphAllocation> GraphMemory::find(CUdeviceptr address) const {
  const auto found = known_.find(address);
  return found != known_.end() ? found->second.lock() : nullptr;
}

bool GraphMemory::reserve(const std::vector<Stage>& stages) {
  struct Growth {
    std::int64_t now = 0;
    std::int64_t highest = 0;
  };
  std::map<CUdevice, Growth> growths;
  for (const Stage& stage : stages) {
    const GraphAllocation* allocation = stage.step != nullptr ? stage.step->task.allocation.get() : nullptr;
    if (allocation == nullptr) continue;
    Growth& growth = growths[allocation->memory_->device];
    const auto cost = static_cast<std::int64_t>(allocation->cost());
    if (stage.step->task.type == CU_GRAPH_NODE_TYPE_MEM_FREE) {
      growth.now -= cost;
    } else if (!allocation->is_held()) {
      growth.highest = std::max(growth.highest, growth.now += cost);
    }
  }
  return std::ranges::all_of(growths, [&](const auto& item) {
    return grow(item.first, static_cast<std::uint64_t>(item.second.highest));
  });
}

bool GraphMemory::grow(CUdevice device, std::uint64_t added) {
  Usage& usage = devices_[device];
  if (usage.counted + added <= usage.reserved.now) return true;
  for (const auto& [address, allocation] : living_) allocation->set_counted(allocation->is_held());
  const std::uint64_t wanted = std::max(rounded_up(usage.counted + added, Pool::kStep), usage.reserved.now);
  if (!memory_.charge(device, wanted - usage.reserved.now)) return false;
  usage.set(wanted);
  return true;
}

std::optional<Work> GraphMemory::allocate(const std::shared_ptr<GraphAllocation>& allocation,
                                          const hazards::Stamp& stamp) {
  const bool is_living = !living_.try_emplace(allocation->parameters.dptr, allocation).second;
  const std::uint64_t number = ++allocation->launched_;
  allocation->memory_->is_freed = false;
  allocation->set_counted(true);
  if (is_living)
    return work_that_calls([allocation, number, stamp] { allocation->begin_life(number, stamp); });
  // An access that overtakes the node then finds the memory, and is reported as a race.
  allocation->begin_life(number, stamp);
  return std::nullopt;
}

void GraphMemory::end_life(CUdeviceptr address) {
  const auto found = living_.find(address);
  if (found == living_.end()) return;
  GraphAllocation& allocation = *found->second;
  if (++allocation.ended_ < allocation.begun_) return;
  allocation.memory_->is_gone = true;
  allocation.drop_contents();
  if (allocation.ended_ < allocation.launched_) return;
  allocation.set_counted(false);
  living_.erase(found);
}

void GraphMemory::trim(CUdevice device) {
  std::uint64_t needed = 0;
  for (const auto& [address, allocation] : living_) {
    if (allocation->memory_->device == device) needed += allocation->cost();
  }
  Usage& usage = devices_[device];
  const std::uint64_t kept = std::min(usage.reserved.now, rounded_up(needed, Pool::kStep));
  memory_.refund(device, usage.reserved.now - kept);
  usage.set(kept);
}

}  // namespace misfire::fake
