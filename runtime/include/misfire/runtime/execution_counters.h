#pragma once

#include <cstddef>

namespace misfire {

/// What a piece of work put on the device.
struct ExecutionCounters {
  std::size_t kernel_dispatches = 0;  ///< of every kind, the next two included
  std::size_t copy_kernel_dispatches = 0;
  std::size_t decode_kernel_dispatches = 0;
  bool used_hardware_decoder = false;

  constexpr ExecutionCounters& operator+=(const ExecutionCounters& other) noexcept {
    kernel_dispatches += other.kernel_dispatches;
    copy_kernel_dispatches += other.copy_kernel_dispatches;
    decode_kernel_dispatches += other.decode_kernel_dispatches;
    used_hardware_decoder |= other.used_hardware_decoder;
    return *this;
  }

  friend bool operator==(const ExecutionCounters&, const ExecutionCounters&) = default;
};

}  // namespace misfire
