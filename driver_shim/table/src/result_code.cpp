#include <misfire/detail/result_words.h>
#include <misfire/detail/runtime_entries.h>
#include <misfire/detail/text.h>
#include <misfire/result_code.h>

#include <algorithm>

#include "result_texts.h"

namespace misfire {
namespace {

constexpr ResultName kResults[] = {
#define MISFIRE_RESULT(name) {name, #name},
#include "results.inc"
#undef MISFIRE_RESULT
};

constexpr ResultName kRuntimeResults[] = {
#define MISFIRE_RUNTIME_RESULT(number, name) {static_cast<CUresult>(number), name},
#include "runtime_results.inc"
#undef MISFIRE_RUNTIME_RESULT
};

/// "ECCUncorrectable" gives "ECC_Uncorrectable".
std::string with_underscores(std::string_view name) {
  const auto is_upper = [&](std::size_t at) {
    return at == name.size() || (name[at] >= 'A' && name[at] <= 'Z');
  };
  std::string words;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (at > 0 && is_upper(at) && !(is_upper(at - 1) && is_upper(at + 1))) words += '_';
    words += name[at];
  }
  return words;
}

}  // namespace

namespace detail {

Api api_of(Entry entry) noexcept { return is_runtime(entry) ? Api::runtime : Api::driver; }

Api api_of(std::string_view call) noexcept {
  const EntryInfo* entry = find_call(call);
  return entry != nullptr ? api_of(entry->entry) : Api::driver;
}

std::span<const ResultName> all_results(Api api) noexcept {
  return api == Api::driver ? std::span<const ResultName>{kResults} : kRuntimeResults;
}

std::string_view result_name(Api api, CUresult code) noexcept {
  const std::span<const ResultName> results = all_results(api);
  const auto found = std::ranges::find(results, code, &ResultName::code);
  return found == results.end() ? std::string_view{} : found->name;
}

std::string describe(Api api, CUresult code) {
  const std::string_view name = result_name(api, code);
  const std::string_view unnamed = api == Api::driver ? "an unnamed CUresult" : "an unnamed cudaError_t";
  return std::string{name.empty() ? unnamed : name} + " (" + std::to_string(code) + ")";
}

std::string short_result_name(Api api, CUresult code) {
  if (code == CUDA_SUCCESS) return "success";
  std::string_view name = result_name(api, code);
  if (name.empty()) return {};
  name.remove_prefix(std::string_view{api == Api::driver ? "CUDA_ERROR_" : "cudaError"}.size());
  return text::lower(api == Api::driver ? std::string{name} : with_underscores(name));
}

const char* result_text(Api api, CUresult code) noexcept {
  const auto* found =
      std::ranges::find(kResultTexts, static_cast<int>(code), &std::pair<int, const char*>::first);
  return found == std::end(kResultTexts) || result_name(api, code).empty() ? nullptr : found->second;
}

}  // namespace detail

std::span<const ResultName> all_results() noexcept { return kResults; }

std::string_view result_name(CUresult code) noexcept { return result_name(detail::Api::driver, code); }

std::string describe(CUresult code) { return describe(detail::Api::driver, code); }

bool is_sticky(CUresult code) noexcept {
  switch (code) {
    case CUDA_ERROR_ECC_UNCORRECTABLE:
    case CUDA_ERROR_CONTAINED:
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED:
    case CUDA_ERROR_TENSOR_MEMORY_LEAK:
    case CUDA_ERROR_MPS_CLIENT_TERMINATED:
    case CUDA_ERROR_EXTERNAL_DEVICE: return true;
    default: return false;
  }
}

}  // namespace misfire
