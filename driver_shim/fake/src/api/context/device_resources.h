// What the calls on device resources and those on green contexts have in common.
#pragma once

#include "api/request.h"

namespace misfire::fake {

[[nodiscard]] Multiprocessors all_multiprocessors(CUdevice device) noexcept;

/// Answers a query for what a device or a context has.
[[nodiscard]] CUresult answer_resource(CUdevResource* output, const CUdevResourceType& type,
                                       Multiprocessors share);

/// Empty unless cuDevResourceGenerateDesc gave the handle.
[[nodiscard]] std::optional<Multiprocessors> described_by(CUdevResourceDesc handle) noexcept;

}  // namespace misfire::fake
