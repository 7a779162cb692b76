#pragma once

#include <misfire/runtime/quarantine.h>

#include <memory>
#include <vector>

namespace misfire::detail {

/// One context's quarantine. Nothing here can fail. Safe to use from any thread.
class Ledger {
 public:
  void keep_buffer(const QuarantinedBuffer& buffer) noexcept;
  void keep_handle() noexcept;
  void keep_hold() noexcept;

  /// The context has been destroyed, and the driver has taken everything back.
  void clear() noexcept;

  /// The context is gone and its resources are not: keeps their addresses reachable until the process ends.
  static void keep_for_good(std::shared_ptr<Ledger> ledger) noexcept;

 private:
  friend class misfire::Quarantine;

  void add(const QuarantineTotals& more) noexcept;

  // The process has one lock for these, in ledger.cpp.
  QuarantineTotals totals_;
  std::vector<QuarantinedBuffer> buffers_;
  std::shared_ptr<Ledger> kept_before_;
};

}  // namespace misfire::detail
