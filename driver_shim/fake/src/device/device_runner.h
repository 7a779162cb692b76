// Does the work whose turn has come, and has it checked.
#pragma once

#include "device/kernel_device.h"
#include "streams/work_runner.h"

namespace misfire::fake {

class DeviceRunner final : public WorkRunner {
 public:
  DeviceRunner(const DeviceParts& parts, const Contexts& contexts, Scheduler& scheduler) noexcept
      : parts_{parts}, contexts_{contexts}, scheduler_{scheduler} {}

  void before_queueing(Operation& operation) override { parts_.checks.watch_host_memory(operation); }
  void run(const Operation& operation, std::uint64_t& clock) override;
  void before_host_call() override { parts_.checks.before_host_call(); }
  void after_host_call() noexcept override { parts_.checks.after_host_call(); }

 private:
  void run_launch(const Operation& operation, const Launch& launch, std::uint64_t& clock);

  const DeviceParts parts_;
  const Contexts& contexts_;
  Scheduler& scheduler_;
  std::uint64_t grids_ = 0;  ///< how many have run
};

}  // namespace misfire::fake
