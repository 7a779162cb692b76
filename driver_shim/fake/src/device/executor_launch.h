// The fake's launches and memory, as the PTX executor takes them.
#pragma once

#include "memory/page_guard.h"
#include "streams/work.h"

#include <misfire/fake_driver.h>
#include <misfire/ptx/execute.h>

namespace misfire::fake {

[[nodiscard]] inline ptx::Launch executor_launch(const Launch& launch, const FakeOptions& options) {
  return {.grid = {launch.grid.x, launch.grid.y, launch.grid.z},
          .block = {launch.block.x, launch.block.y, launch.block.z},
          .dynamic_shared_bytes = launch.shared_bytes,
          .parameters = launch.parameters,
          .budget = options.kernel_budget,
          .cluster = launch.cluster,
          .is_cooperative = launch.is_cooperative};
}

/// The part of the allocation that lies in the address's page, ready for use.
[[nodiscard]] inline ptx::Device::Piece piece_of(const Allocation& allocation, CUdeviceptr address) {
  constexpr std::size_t kPageBytes = ptx::Device::kPageBytes;
  const Range whole = allocation.range;
  const CUdeviceptr page = address / kPageBytes * kPageBytes;
  const CUdeviceptr start = std::max(page, whole.address);
  const Range part{start, std::min(page + kPageBytes, whole.address + whole.bytes) - start};
  PageGuard::open(part);
  return {.range = {part.address, part.bytes},
          .data = allocation.touch(part),
          .is_host_visible = allocation.is_host_visible()};
}

}  // namespace misfire::fake
