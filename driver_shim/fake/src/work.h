// The kinds of work that a stream can hold.
#pragma once

#include "memory.h"

#include <misfire/kernel_launch.h>

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace misfire::fake {

struct Event;
struct Function;

using Extent = KernelLaunch::Extent;

/// Does nothing, but takes its place in the order. Gives `event`, if any, its time.
struct Marker {
  std::shared_ptr<Event> event;
  std::uint64_t recording = 0;
};

/// One end of a copy or fill. Without an allocation it is pageable host memory.
struct Region {
  std::shared_ptr<Allocation> allocation;
  Range range;

  [[nodiscard]] bool is_pageable() const noexcept { return allocation == nullptr; }
  [[nodiscard]] bool is_on_device() const noexcept { return allocation != nullptr && !allocation->pinned; }
  [[nodiscard]] std::byte* touch() const {
    return is_pageable() ? reinterpret_cast<std::byte*>(range.address) : allocation->touch(range);
  }
};

struct Copy {
  Region to;
  Region from;
};

/// A copy whose source was read during the call.
struct StagedCopy {
  Region to;
  std::vector<std::byte> bytes;
};

struct Fill {
  Region to;
  std::uint32_t value = 0;
  std::size_t width = 1;
};

struct Launch {
  std::shared_ptr<const Function> function;
  std::shared_ptr<const HostKernel> stand_in;
  Extent grid;
  Extent block;
  std::vector<std::byte> parameters;
};

/// Has either `function` or `callback`. Only a callback still runs after a fault.
struct HostCall {
  CUhostFn function = nullptr;
  CUstreamCallback callback = nullptr;
  CUstream stream = nullptr;
  void* data = nullptr;
};

using Work = std::variant<Marker, Copy, StagedCopy, Fill, Launch, HostCall>;

struct Fault {
  CUresult code = CUDA_SUCCESS;
  std::string message;
};

/// Does any work but a host call, and moves the virtual clock on by the nanoseconds that it stands for.
[[nodiscard]] std::optional<Fault> execute(const Work& work, const Memory& memory, std::uint64_t& clock);

/// Runs a launch's host stand-in.
[[nodiscard]] std::optional<Fault> run_stand_in(const Launch& launch, const Memory& memory);

[[nodiscard]] bool refers_to(const Work& work, Range range, const Memory& memory);

}  // namespace misfire::fake
