#pragma once

#include <filesystem>
#include <optional>

namespace misfire::detail {

/// The processors that this process may use: those that it is bound to, or fewer under a container's quota.
[[nodiscard]] unsigned usable_processors();

/// The tightest quota of this process's control groups, rounded up to whole processors. `root` stands for
/// "/".
[[nodiscard]] std::optional<unsigned> processor_quota(const std::filesystem::path& root);

}  // namespace misfire::detail
