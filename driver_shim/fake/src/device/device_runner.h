// Does the work whose turn has come, and has it checked.
#pragma once

#include "device/kernel_device.h"
#include "streams/work_runner.h"

namespace misfire::fake {

class DeviceRunner final : public WorkRunner {
 public:
  DeviceRunner(const DeviceParts& parts, const Contexts& contexts, Scheduler& scheduler) noexcept
      : parts_{parts}, contexts_{contexts}, scheduler_{scheduler} {}

  void before_queueing(Operation& operation) override {
    parts_.checks.pinned.watch(operation);
    parts_.checks.early.watch(operation, parts_.textures);
  }
  [[nodiscard]] Progress run(Lock& lock, Operation& operation, Attention attention,
                             std::uint64_t& clock) override;
  void before_polling(const Operation& operation) override { WorkChecks::excuse_earlier_polls(operation); }
  void before_host_call() override {
    parts_.checks.early.excuse();
    parts_.checks.pinned.before_host_call();
  }
  void after_host_call() noexcept override { parts_.checks.pinned.after_host_call(); }

 private:
  [[nodiscard]] Progress run_script(Lock& lock, Operation& operation, Attention attention,
                                    std::uint64_t& clock);
  [[nodiscard]] Progress run_launch(Lock& lock, Operation& operation, Attention attention,
                                    std::uint64_t& clock);
  void end_launch(Operation& operation, LaunchOutcome outcome, Attention attention, std::uint64_t& clock);
  void run_at_once(Operation& operation, Attention attention, std::uint64_t& clock);

  const DeviceParts parts_;
  const Contexts& contexts_;
  Scheduler& scheduler_;
  std::uint64_t grids_ = 0;  ///< how many have run
};

}  // namespace misfire::fake
