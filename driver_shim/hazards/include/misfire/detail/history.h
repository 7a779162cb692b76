// What has been done to the bytes of one allocation, as far as it can still matter.
#pragma once

#include <misfire/detail/order.h>
#include <misfire/detail/span_map.h>

namespace misfire::hazards {

/// Stands for a call and its site. Whoever makes the accesses keeps the table.
enum class Actor : std::uint32_t { unknown = 0 };

struct Access {
  /// Atomics get on with each other, as reads do. A release conflicts as a write does.
  enum class Kind : std::uint8_t { read, atomic, write, release };

  Kind kind = Kind::read;
  Actor actor = Actor::unknown;
  Stamp stamp;
};

/// An earlier access that is not ordered with the new one, and the first bytes that they share.
struct Conflict {
  Access earlier;
  Span span;
};

/// Accesses come in the order in which they ran, which their happens-before order allows. Not thread-safe.
class History {
 public:
  [[nodiscard]] std::optional<Conflict> add(Span span, const Access& access);

  void forget_reads(Span span);
  /// The writes and atomics whose values the bytes may hold.
  [[nodiscard]] std::vector<Stamp> writers_of(Span span) const;

  // A pool's traffic is told when it happens, while work that was queued before it may not have run yet.

  /// `release.stamp` covers all that the pool has waited for. It conflicts with an access that it does not
  /// cover, whenever that runs, and with an earlier return.
  [[nodiscard]] std::optional<Conflict> give_back(Span span, const Access& release);
  /// Work that is submitted after this moment of the host may use the bytes again.
  void take(Span span, const Stamp& now);

 private:
  struct Cell {
    std::optional<Access> write;
    /// Since then. One that comes before another of its kind may be left out.
    std::vector<Access> reads;
    std::vector<Access> atomics;
  };

  struct Loan {
    std::optional<Access> release;
    std::optional<Stamp> taken;
  };

  /// The earlier accesses that one of this kind does not get on with.
  template <class Clashes>
  [[nodiscard]] std::optional<Conflict> find(Span span, Access::Kind kind, Clashes clashes) const;

  SpanMap<Cell> cells_;
  SpanMap<Loan> loans_;
};

}  // namespace misfire::hazards
