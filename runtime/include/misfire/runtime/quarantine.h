// What the runtime keeps for good, because it could not show that the device had finished with it.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <memory>
#include <vector>

namespace misfire {

namespace detail {
class Ledger;
}

enum class MemoryKind : unsigned char { device, pinned };

/// How much is in a quarantine.
struct QuarantineTotals {
  std::size_t buffers = 0;  ///< device and pinned
  std::size_t bytes = 0;
  std::size_t handles = 0;  ///< streams, events and modules
  std::size_t holds = 0;    ///< abandoned ones

  friend bool operator==(const QuarantineTotals&, const QuarantineTotals&) = default;
};

/// Memory that will never be freed or reused. For pinned memory, the address is the host's.
struct QuarantinedBuffer {
  MemoryKind kind;
  CUdeviceptr address;
  std::size_t bytes;
};

/// A live view of one context's quarantine. It does not keep the context alive and stays readable after it.
/// Safe to use from any thread.
class Quarantine {
 public:
  explicit Quarantine(std::shared_ptr<const detail::Ledger> ledger) noexcept : ledger_{std::move(ledger)} {}

  [[nodiscard]] QuarantineTotals totals() const;

  /// The totals are always exact; this list can miss a buffer that arrived when the host had no memory left.
  [[nodiscard]] std::vector<QuarantinedBuffer> buffers() const;

  /// The sum over every context of the process, those that are gone included.
  [[nodiscard]] static QuarantineTotals process_totals();

 private:
  std::shared_ptr<const detail::Ledger> ledger_;
};

}  // namespace misfire
