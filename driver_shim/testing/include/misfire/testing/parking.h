// Holds a thread inside a chosen driver call, so that a test can arrange an interleaving without sleeping.
#pragma once

#include <misfire/driver.h>

#include <cstdint>
#include <memory>

namespace misfire {

namespace detail {
class ParkingLot;
struct ParkingSpace;
}  // namespace detail

enum class ParkAt : bool {
  entry,  ///< the call has not reached the next table
  exit    ///< the next table has answered, and the caller does not know yet
};

/// Catches one call. Its destructor lets the thread go, so declare it after the thread or future that it
/// holds up, or resume it before joining.
class [[nodiscard]] ParkedCall {
 public:
  ParkedCall(ParkedCall&&) noexcept = default;
  ParkedCall& operator=(ParkedCall&&) = delete;
  ~ParkedCall() { resume(); }

  /// Blocks until a thread is parked. Throws std::runtime_error if none has come after a minute.
  void wait() const;
  /// Whether a thread has come to be parked. It does not block.
  [[nodiscard]] bool has_arrived() const;
  /// Lets the thread go on. If none has come, none will be held.
  void resume() const noexcept;

 private:
  friend class Parking;

  explicit ParkedCall(std::shared_ptr<detail::ParkingSpace> space) noexcept : space_{std::move(space)} {}

  std::shared_ptr<detail::ParkingSpace> space_;
};

/// A layer that can hold threads up. Copies share their state, and `driver()` keeps that alive. Safe to use
/// from any thread.
class Parking {
 public:
  explicit Parking(Driver next);

  /// The table whose calls can be held up.
  [[nodiscard]] const Driver& driver() const noexcept { return driver_; }

  /// Holds up the `nth` call from now to any form of the entry point, counting from 1. Throws
  /// std::invalid_argument if `nth` is 0.
  ParkedCall park(Entry entry, ParkAt at = ParkAt::entry, std::uint64_t nth = 1) const;

 private:
  std::shared_ptr<detail::ParkingLot> lot_;
  Driver driver_;
};

}  // namespace misfire
