// Names and properties of CUresult values. None of this needs a driver. All of it is safe to use from
// any thread, and the views that it gives are valid for the whole process.
#pragma once

#include <cuda.h>

#include <span>
#include <string>
#include <string_view>

namespace misfire {

struct ResultName {
  CUresult code;
  std::string_view name;  ///< such as "CUDA_ERROR_OUT_OF_MEMORY"; ends in a NUL
};

/// Every value that cuda.h names.
[[nodiscard]] std::span<const ResultName> all_results() noexcept;

/// The code's name, or an empty string if cuda.h has none.
[[nodiscard]] std::string_view result_name(CUresult code) noexcept;

/// The code's name and number, such as "CUDA_ERROR_OUT_OF_MEMORY (2)".
[[nodiscard]] std::string describe(CUresult code);

/// Whether the code reports a device fault, after which the process can no longer use the device.
[[nodiscard]] bool is_sticky(CUresult code) noexcept;

}  // namespace misfire
