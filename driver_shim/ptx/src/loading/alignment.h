// Offsets in parameter, shared and local space.
#pragma once

#include <cstddef>

namespace misfire::ptx {

[[nodiscard]] constexpr std::size_t align_up(std::size_t value, std::size_t alignment) noexcept {
  return (value + alignment - 1) & ~(alignment - 1);
}

}  // namespace misfire::ptx
