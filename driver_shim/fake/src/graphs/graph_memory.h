// The memory that the nodes of graphs allocate and free.
#pragma once

#include "graphs/schedule.h"

#include <unordered_map>

namespace misfire::fake {

class GraphMemory;

/// The addresses of one allocation node. Each launch of its graph starts a new life of the memory there.
class GraphAllocation {
 public:
  GraphAllocation(GraphMemory& all, std::shared_ptr<Allocation> memory,
                  const CUDA_MEM_ALLOC_NODE_PARAMS& wanted);
  GraphAllocation(const GraphAllocation&) = delete;
  GraphAllocation& operator=(const GraphAllocation&) = delete;
  ~GraphAllocation();

  /// Whether a launch has allocated it, and nothing has been called to free it since.
  [[nodiscard]] bool is_held() const noexcept { return memory_->is_held(); }
  /// For a launch that frees it. Gives the work that does so in its turn.
  [[nodiscard]] Work free(hazards::Actor actor);

  /// They point into this object.
  CUDA_MEM_ALLOC_NODE_PARAMS parameters;
  CUgraph owner = nullptr;
  /// The graphs that have a node which frees it.
  std::set<CUgraph> freed_in;

 private:
  friend class GraphMemory;

  void begin_life(std::uint64_t number, const hazards::Stamp& usable_after);
  void drop_contents();
  /// Adds its bytes to those that its device holds, or takes them away.
  void set_counted(bool is_counted);
  [[nodiscard]] std::uint64_t cost() const noexcept;

  GraphMemory& all_;
  std::shared_ptr<Allocation> memory_;
  std::vector<CUmemAccessDesc> access_;
  // Counts of lives. Queued work puts the last two behind the first.
  std::uint64_t launched_ = 0;
  std::uint64_t begun_ = 0;
  std::uint64_t ended_ = 0;
  bool is_counted_ = false;
};

/// Takes memory from a device when a graph is launched or uploaded, and keeps it until it is trimmed.
class GraphMemory {
 public:
  explicit GraphMemory(Memory& memory) noexcept : memory_{memory} {}

  /// Null if there are no addresses left. The parameters are valid.
  [[nodiscard]] std::shared_ptr<GraphAllocation> create(const CUDA_MEM_ALLOC_NODE_PARAMS& parameters);
  /// The one that starts at the address, or null.
  [[nodiscard]] std::shared_ptr<GraphAllocation> find(CUdeviceptr address) const;

  /// Makes room for the most that a launch of the stages has allocated at one time. False if there is none.
  [[nodiscard]] bool reserve(const std::vector<Stage>& stages);
  /// For a launch that allocates it after the stamp. While an earlier life lasts, this gives work that has to
  /// run at that point.
  [[nodiscard]] std::optional<Work> allocate(const std::shared_ptr<GraphAllocation>& allocation,
                                             const hazards::Stamp& stamp);
  /// Gives back all that is neither allocated nor waiting for its free.
  void trim(CUdevice device);

  /// The driver counts all that it has reserved as used, so the two differ only in their highest marks.
  [[nodiscard]] Pool::Gauge& reserved(CUdevice device) { return devices_[device].reserved; }
  [[nodiscard]] Pool::Gauge& used(CUdevice device) { return devices_[device].used; }

 private:
  friend class GraphAllocation;

  struct Usage {
    void set(std::uint64_t bytes) noexcept {
      for (Pool::Gauge* gauge : {&reserved, &used}) *gauge = {bytes, std::max(bytes, gauge->highest)};
    }

    Pool::Gauge reserved;
    Pool::Gauge used;
    /// Of the allocations that are held, and of some that cuMemFreeAsync has been given since.
    std::uint64_t counted = 0;
  };

  void end_life(CUdeviceptr address);
  [[nodiscard]] bool grow(CUdevice device, std::uint64_t added);

  Memory& memory_;
  std::map<CUdevice, Usage> devices_;
  std::unordered_map<CUdeviceptr, std::weak_ptr<GraphAllocation>> known_;
  /// Those with a life that has not ended, which outlast their graphs.
  std::unordered_map<CUdeviceptr, std::shared_ptr<GraphAllocation>> living_;
};

}  // namespace misfire::fake
