// What an nvcc command needs, so that the fake can run its kernels.
#pragma once

#include "rebuild/response_files.h"

#include <optional>

namespace misfire::cli {

struct MissingPtx {
  /// The option that keeps it, such as "-gencode=arch=compute_80,code=compute_80".
  std::string option;
  /// Whether the build does not compile for that architecture already, so that its code may not.
  bool is_guess = false;
};

/// Nothing if the command keeps PTX that the fake can take, or can have no more targets. The arguments
/// include those from nvcc's variables.
[[nodiscard]] std::optional<MissingPtx> missing_ptx(const Arguments& arguments);

}  // namespace misfire::cli
