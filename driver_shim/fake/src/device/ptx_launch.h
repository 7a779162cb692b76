// A launch that runs from its PTX, a slice at a time.
#pragma once

#include "device/kernel_device.h"
#include "device/launch.h"

namespace misfire::fake {

class PtxLaunch final : public Activity {
 public:
  /// The operation holds a launch with code, and outlives this. `start_time` is on the virtual clock, and
  /// `grid_id` counts launches from 1.
  PtxLaunch(const Operation& operation, const DeviceParts& parts, Context& context, std::uint64_t start_time,
            std::uint64_t grid_id);

  /// Releases the lock while the kernel runs.
  [[nodiscard]] Progress run(Lock& lock, Attention attention);
  /// Once `run` has said that it is done.
  [[nodiscard]] LaunchOutcome finish();

 private:
  const Operation& operation_;
  const Launch& launch_;
  const DeviceParts& parts_;
  WorkChecks::Unfinished unfinished_;
  KernelDevice device_;
  ptx::Execution execution_;
};

}  // namespace misfire::fake
