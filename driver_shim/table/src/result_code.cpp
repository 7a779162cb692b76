#include <misfire/result_code.h>

#include <algorithm>

namespace misfire {
namespace {

constexpr ResultName kResults[] = {
#define MISFIRE_RESULT(name) {name, #name},
#include "results.inc"
#undef MISFIRE_RESULT
};

}  // namespace

std::span<const ResultName> all_results() noexcept { return kResults; }

std::string_view result_name(CUresult code) noexcept {
  const auto* found = std::ranges::find(kResults, code, &ResultName::code);
  return found == std::end(kResults) ? std::string_view{} : found->name;
}

std::string describe(CUresult code) {
  const std::string_view name = result_name(code);
  return std::string{name.empty() ? "an unnamed CUresult" : name} + " (" + std::to_string(code) + ")";
}

bool is_sticky(CUresult code) noexcept {
  switch (code) {
    case CUDA_ERROR_ECC_UNCORRECTABLE:
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED: return true;
    default: return false;
  }
}

}  // namespace misfire
