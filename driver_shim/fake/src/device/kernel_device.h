// The fake, as one running kernel sees it.
#pragma once

#include "code/textures.h"
#include "device/work_checks.h"
#include "streams/context.h"

#include <misfire/ptx/execute.h>

namespace misfire::fake {

/// The parts of the fake that running work uses.
struct DeviceParts {
  const FakeOptions& options;
  Outbox& outbox;
  Memory& memory;
  const Textures& textures;
  WorkChecks& checks;
};

/// Lives for one launch.
class KernelDevice final : public ptx::Device {
 public:
  KernelDevice(const DeviceParts& parts, Context& context) noexcept : parts_{parts}, context_{context} {}
  KernelDevice(const KernelDevice&) = delete;
  KernelDevice& operator=(const KernelDevice&) = delete;
  ~KernelDevice();

  [[nodiscard]] std::optional<Piece> map(std::uint64_t address) override;
  [[nodiscard]] const ptx::Texture* texture(std::uint64_t handle) override;
  void print(Output output, std::string_view text) override;
  [[nodiscard]] std::uint64_t allocate(std::size_t bytes) override;
  [[nodiscard]] bool release(std::uint64_t address) override;

  /// Has what the kernel printed written out, once the fake is unlocked.
  void flush();

 private:
  const DeviceParts& parts_;
  Context& context_;
  std::string printed_;
  std::string errors_;
  bool lost_output_ = false;
  /// Heap blocks that the kernel has freed, by size and address. The executor may still point into them.
  std::set<std::pair<std::size_t, CUdeviceptr>> freed_;
};

}  // namespace misfire::fake
