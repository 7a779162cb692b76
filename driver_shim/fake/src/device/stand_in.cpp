#include "device/launch.h"

#include <misfire/detail/text.h>
#include "code/module.h"
#include "memory/host_budget.h"

#include <algorithm>
#include <exception>

namespace misfire::fake {
namespace {

/// Not a std::exception, so that a stand-in's own handlers let it pass.
struct KernelEnded {};

/// Sorts the ranges, and joins those that touch.
void coalesce(std::vector<Range>& ranges) {
  std::sort(ranges.begin(), ranges.end(), [](Range a, Range b) { return a.address < b.address; });
  std::vector<Range> joined;
  for (const Range range : ranges) {
    if (joined.empty() || range.address > joined.back().address + joined.back().bytes) {
      joined.push_back(range);
    } else {
      Range& last = joined.back();
      last.bytes = std::max<std::size_t>(last.bytes, range.address + range.bytes - last.address);
    }
  }
  ranges = std::move(joined);
}

class StandInLaunch final : public KernelLaunch {
 public:
  StandInLaunch(const Launch& launch, const Memory& memory)
      : launch_{launch}, memory_{memory}, outcome_{.report = {.kernel = launch.function->name}} {}

  LaunchOutcome run() && {
    try {
      (*launch_.stand_in)(*this);
    } catch (const HostMemoryExhausted&) {
      throw;
    } catch (const std::exception& error) {
      record(CUDA_ERROR_LAUNCH_FAILED, std::string{"threw an exception: "} + error.what());
    } catch (...) {
      record(CUDA_ERROR_LAUNCH_FAILED, "threw an exception");
    }
    coalesce(outcome_.report.reads);
    coalesce(outcome_.report.writes);
    return std::move(outcome_);
  }

  Extent grid() const noexcept override { return launch_.grid; }
  Extent block() const noexcept override { return launch_.block; }
  [[noreturn]] void trap() override { end(CUDA_ERROR_LAUNCH_FAILED, "trapped"); }

 private:
  /// The first fault stands, even if the stand-in catches everything.
  void record(CUresult code, const std::string& what) {
    if (outcome_.report.fault == CUDA_SUCCESS) outcome_.fail(code, " " + what);
  }

  [[noreturn]] void end(CUresult code, const std::string& what) {
    record(code, what);
    throw KernelEnded{};
  }

  const void* parameter_bytes(std::size_t index, std::size_t size) override {
    const auto& declared = launch_.function->declaration().parameters;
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
             std::to_string(size) + " bytes at " + text::hex(address);
    };
    if (address % alignment != 0) {
      end(CUDA_ERROR_MISALIGNED_ADDRESS,
          what() + ", which is not a multiple of " + std::to_string(alignment));
    }
    const Range range{address, count > SIZE_MAX / size ? SIZE_MAX : count * size};
    const auto& allocation = memory_.find(address);
    LaunchReport& report = outcome_.report;
    const Accessor accessor{launch_.function->context, launch_.function->device};
    const auto needed =
        kind == Access::read ? CU_MEM_ACCESS_FLAGS_PROT_READ : CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
    if (!allocation || !allocation->range.contains(range) || memory_.rights(*allocation, accessor) < needed) {
      if (report.fault == CUDA_SUCCESS) report.illegal_access = range;
      end(CUDA_ERROR_ILLEGAL_ADDRESS, what() + ", which is " + memory_.explain_refusal(range, accessor));
    }
    (kind == Access::read ? report.reads : report.writes).push_back(range);
    return allocation->touch(range);
  }

  const Launch& launch_;
  const Memory& memory_;
  LaunchOutcome outcome_;
};

}  // namespace

LaunchOutcome run_stand_in(const Launch& launch, const Memory& memory) {
  return StandInLaunch{launch, memory}.run();
}

}  // namespace misfire::fake
