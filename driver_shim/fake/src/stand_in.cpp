#include "objects.h"
#include "work.h"

#include <exception>

namespace misfire::fake {
namespace {

/// Not a std::exception, so that a stand-in's own handlers let it pass.
struct KernelEnded {};

class StandInLaunch final : public KernelLaunch {
 public:
  StandInLaunch(const Launch& launch, const Memory& memory) : launch_{launch}, memory_{memory} {}

  std::optional<Fault> run() && {
    try {
      (*launch_.stand_in)(*this);
    } catch (const std::exception& error) {
      record(CUDA_ERROR_LAUNCH_FAILED, std::string{"threw an exception: "} + error.what());
    } catch (...) {
      record(CUDA_ERROR_LAUNCH_FAILED, "threw an exception");
    }
    return std::move(fault_);
  }

  Extent grid() const noexcept override { return launch_.grid; }
  Extent block() const noexcept override { return launch_.block; }
  [[noreturn]] void trap() override { end(CUDA_ERROR_LAUNCH_FAILED, "trapped"); }

 private:
  /// The first fault stands, even if the stand-in catches everything.
  void record(CUresult code, const std::string& what) {
    if (!fault_) fault_ = Fault{code, "kernel " + launch_.function->name + " " + what};
  }

  [[noreturn]] void end(CUresult code, const std::string& what) {
    record(code, what);
    throw KernelEnded{};
  }

  const void* parameter_bytes(std::size_t index, std::size_t size) override {
    const auto& declared = launch_.function->kernel->parameters;
    if (index < declared.size() && declared[index].size == size) {
      return &launch_.parameters[declared[index].offset];
    }
    end(CUDA_ERROR_LAUNCH_FAILED,
        "has a stand-in that takes parameter " + std::to_string(index) + " as " + std::to_string(size) +
            " bytes, but its PTX declares " +
            (index < declared.size() ? std::to_string(declared[index].size) : "no such parameter"));
  }

  void* access(Access kind, CUdeviceptr address, std::size_t count, std::size_t size,
               std::size_t alignment) override {
    if (count == 0) return nullptr;
    const auto what = [&] {
      return (kind == Access::read ? "read " : "wrote ") + std::to_string(count) + " x " +
             std::to_string(size) + " bytes at " + hex(address);
    };
    if (address % alignment != 0) {
      end(CUDA_ERROR_MISALIGNED_ADDRESS,
          what() + ", which is not a multiple of " + std::to_string(alignment));
    }
    const auto& allocation = memory_.find(address);
    if (!allocation) end(CUDA_ERROR_ILLEGAL_ADDRESS, what() + ", which is in no allocation");
    const Range whole = allocation->range;
    if (count > whole.bytes / size || !whole.contains(Range{address, count * size})) {
      end(CUDA_ERROR_ILLEGAL_ADDRESS, what() + ", past the end of the " + std::to_string(whole.bytes) +
                                          " bytes at " + hex(whole.address));
    }
    return allocation->touch({address, count * size});
  }

  const Launch& launch_;
  const Memory& memory_;
  std::optional<Fault> fault_;
};

}  // namespace

std::optional<Fault> run_stand_in(const Launch& launch, const Memory& memory) {
  return StandInLaunch{launch, memory}.run();
}

}  // namespace misfire::fake
