// What the runtime runs on: a fake, an injector, and a witness that writes the transcript and watches memory.
#pragma once

#include <misfire/fake_driver.h>
#include <misfire/injector.h>
#include <misfire/layer.h>
#include <misfire/model/scenario.h>

#include <memory_resource>

#include "transcript.h"

namespace misfire::model {

inline constexpr char kKernelName[] = "touch";
inline constexpr std::string_view kKernelPtx =
    ".version 8.0\n.target sm_75\n.address_size 64\n.visible .entry touch(.param .u64 target) { ret; }\n";

/// It must outlive whatever uses `driver()` or takes its host memory from it.
class Rig final : public std::pmr::memory_resource {
 public:
  Rig();
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;

  [[nodiscard]] const Driver& driver() const { return driver_; }
  [[nodiscard]] const FakeDriver& fake() const { return fake_; }

  void arm(const std::array<ScenarioFault, 2>& faults, bool may_refuse_host_memory);
  /// Checks that each fault fired if the transcript reached its call, and says how many did.
  std::size_t disarm();
  void fail_teardown();

  /// Throws if a block was handed out, opened to reuse or freed under queued work.
  void check_memory_safety() const;
  /// Allocated, as far as the runtime was told, and not freed.
  [[nodiscard]] const std::vector<CUdeviceptr>& allocations() const { return allocations_; }
  /// Loaded by calls that then failed, so that the runtime cannot know of them.
  [[nodiscard]] std::size_t orphaned_modules() const { return orphaned_modules_; }

  Transcript transcript;

 private:
  class Witness;

  void* do_allocate(std::size_t bytes, std::size_t alignment) override;
  void do_deallocate(void* memory, std::size_t bytes, std::size_t alignment) override;
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }

  FakeDriver fake_;
  Injector injector_;
  Driver driver_;
  std::vector<ScenarioFault> armed_;
  std::size_t orphaned_modules_ = 0;
  bool refuses_host_memory_ = false;
  const char* unsafe_act_ = nullptr;
  std::vector<CUdeviceptr> allocations_;
};

}  // namespace misfire::model
