// What launches on streams and kernel nodes have in common.
#pragma once

#include "api/modules/loading.h"

namespace misfire::fake {

/// Checks the shape, copies the parameters and chooses what will run. It ignores the stream and the
/// attributes in `config`.
[[nodiscard]] OrError<Launch> prepare_launch(Request& request, Function& function,
                                             const CUlaunchConfig& config, bool is_cooperative,
                                             void** pointers, void** extra);

/// Launches on the stream in `config`, with its attributes.
[[nodiscard]] CUresult queue_launch(Request& request, const CUlaunchConfig& config, bool is_cooperative,
                                    CUfunction handle, void** pointers, void** extra);

}  // namespace misfire::fake
