// What each API calls a code. Both give a code the same number, and the runtime has some more.
#pragma once

#include <misfire/entry.h>
#include <misfire/result_code.h>

namespace misfire::detail {

enum class Api : std::uint8_t { driver, runtime };

[[nodiscard]] Api api_of(Entry entry) noexcept;
/// Of a call's name. One that is not known counts as the driver's.
[[nodiscard]] Api api_of(std::string_view call) noexcept;

[[nodiscard]] std::span<const ResultName> all_results(Api api) noexcept;

/// Such as "CUDA_ERROR_OUT_OF_MEMORY" or "cudaErrorMemoryAllocation". Empty if the API has no name for it.
[[nodiscard]] std::string_view result_name(Api api, CUresult code) noexcept;

/// The name and the number.
[[nodiscard]] std::string describe(Api api, CUresult code);

/// As a rule spells it: "out_of_memory" or "memory_allocation". Empty if the API has no name for it.
[[nodiscard]] std::string short_result_name(Api api, CUresult code);

/// What cuGetErrorString or cudaGetErrorString gives. Null if the API has no name for the code.
[[nodiscard]] const char* result_text(Api api, CUresult code) noexcept;

}  // namespace misfire::detail
