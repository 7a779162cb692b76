// The kinds of work that a stream can hold.
#pragma once

#include "memory/transfer.h"

#include <misfire/kernel_launch.h>

#include <functional>
#include <optional>

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace misfire::ptx {
struct Code;
}

namespace misfire::fake {

struct Event;
struct Function;

using Extent = KernelLaunch::Extent;

/// Does nothing, but takes its place in the order. Gives `event`, if any, its time.
struct Marker {
  std::shared_ptr<Event> event;
  std::uint64_t recording = 0;
  /// If set, it holds its stream until this is true. It then stands for another process's recording.
  std::function<bool()> is_reached;
};

/// Has either `stand_in` or `code`, or neither if the kernel is skipped.
struct Launch {
  std::shared_ptr<const Function> function;
  std::shared_ptr<const HostKernel> stand_in;
  std::shared_ptr<const ptx::Code> code;
  Extent grid;
  Extent block;
  std::size_t shared_bytes = 0;  ///< the dynamic part
  std::vector<std::byte> parameters;
  /// The blocks of a cluster along each axis, if it has clusters.
  std::optional<std::array<unsigned, 3>> cluster;
  bool is_cooperative = false;
};

/// Has either `function` or `callback`. Only a callback still runs after a fault.
struct HostCall {
  CUhostFn function = nullptr;
  CUstreamCallback callback = nullptr;
  CUstream stream = nullptr;
  void* data = nullptr;
};

/// A free that takes effect in stream order.
struct Release {
  std::shared_ptr<Allocation> allocation;
};

/// Holds its stream until a word of memory meets a condition.
struct ValueWait {
  [[nodiscard]] bool is_over() const;

  Region word;  ///< of 4 or 8 bytes
  std::uint64_t value = 0;
  CUstreamWaitValue_flags condition = CU_STREAM_WAIT_VALUE_GEQ;
};

struct Script;

/// Work that decides what to do when its turn comes.
struct Compound {
  std::shared_ptr<const Script> script;
};

using Work = std::variant<Marker, Copy, StagedCopy, Fill, Launch, HostCall, Release, ValueWait, Compound>;

/// Its parts run one after another, in the place and with the stamp of the operation that holds it. None is a
/// host call.
struct Script {
  std::vector<std::vector<Work>> sequences;
  /// Gives the index of the sequence to run next, or nothing to end. `round` counts from 0. It is called
  /// under the fake's lock.
  std::function<std::optional<std::size_t>(std::size_t round)> choose;
  /// For a batch of memory operations: as the program described them.
  std::vector<CUstreamBatchMemOpParams> operations;
};

struct DeviceFault {
  CUresult code = CUDA_SUCCESS;
  std::string message;
  /// The work that raised it, until a wait or a copy has met it.
  hazards::Actor unmet = hazards::Actor::unknown;
};

/// Moves the virtual clock on by the nanoseconds that the work stands for, and does it unless it is a launch,
/// a host call or a release.
void execute(const Work& work, std::uint64_t& clock);

/// The destination and the source of a copy or a fill. Either may be null.
[[nodiscard]] std::array<const Region*, 2> regions_of(const Work& work) noexcept;
/// The aligned 8-byte words of its parameters, any of which may be a pointer.
[[nodiscard]] std::vector<CUdeviceptr> words_of(const Launch& launch);
/// Its name, or empty if the work is no launch.
[[nodiscard]] std::string_view kernel_of(const Work& work) noexcept;

/// Whether it is a `ValueWait`, a batch that may hold one, or a wait for another process.
[[nodiscard]] bool waits_for_value(const Work& work) noexcept;
/// If the work records an event that other processes have, tells them that it is over.
void complete_for_other_processes(const Work& work) noexcept;
/// Whether the host or another process could see the work's effect without a call.
[[nodiscard]] bool may_show_to_host(const Work& work, const Memory& memory) noexcept;
/// Calls `visit` for the work, or for each part of compound work.
void for_each_part_of(const Work& work, const std::function<void(const Work&)>& visit);
/// The allocations that it refers to, some perhaps twice. A launch refers to those that its parameters point
/// into.
[[nodiscard]] std::vector<CUdeviceptr> allocations_of(const Work& work, const Memory& memory);
[[nodiscard]] bool refers_to(const Work& work, Range range, const Memory& memory);

}  // namespace misfire::fake
