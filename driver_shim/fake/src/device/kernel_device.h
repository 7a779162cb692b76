// The fake, as one running kernel sees it.
#pragma once

#include "code/textures.h"
#include "device/work_checks.h"
#include "streams/context.h"

#include <misfire/ptx/execute.h>

#include <map>
#include <set>

namespace misfire::fake {

/// The parts of the fake that running work uses.
struct DeviceParts {
  const FakeOptions& options;
  Outbox& outbox;
  const ReleasedObjects& released;
  Memory& memory;
  const Textures& textures;
  WorkChecks& checks;
};

/// Lives for one launch, which runs without the fake's lock. Its members take that when they need it.
class KernelDevice final : public ptx::Device {
 public:
  KernelDevice(const DeviceParts& parts, Context& context)
      : parts_{parts}, context_{context.shared_from_this()} {}
  KernelDevice(const KernelDevice&) = delete;
  KernelDevice& operator=(const KernelDevice&) = delete;
  ~KernelDevice();

  /// That of the thread which runs the next slice.
  void use_lock(Lock& lock) noexcept { lock_ = &lock; }

  [[nodiscard]] std::optional<Piece> map(std::uint64_t address) override;
  [[nodiscard]] bool tolerates_overrun(std::uint64_t address) override;
  [[nodiscard]] const ptx::Texture* texture(std::uint64_t handle) override;
  void print(Output output, std::string_view text) override;
  [[nodiscard]] std::uint64_t allocate(std::size_t bytes) override;
  [[nodiscard]] bool release(std::uint64_t address) override;

  /// Has what the kernel printed written out, once the fake is unlocked.
  void flush();

  /// The launch, while it runs by itself and no call waits for it or asks about it.
  const Operation* unattended = nullptr;

 private:
  const DeviceParts& parts_;
  const std::shared_ptr<Context> context_;
  Lock* lock_ = nullptr;
  /// All that the executor points into, which the program may free while the launch is paused.
  std::set<std::shared_ptr<Allocation>> reached_;
  std::map<std::uint64_t, ptx::Texture> textures_;
  std::string printed_;
  std::string errors_;
  bool lost_output_ = false;
  /// Heap blocks that the kernel has freed, by size and address. The executor may still point into them.
  std::set<std::pair<std::size_t, CUdeviceptr>> freed_;
};

}  // namespace misfire::fake
