#include <misfire/detail/history.h>

namespace misfire::hazards {
namespace {

bool is_shared(Access::Kind kind) { return kind == Access::Kind::read || kind == Access::Kind::atomic; }

}  // namespace

template <class Clashes>
std::optional<Conflict> History::find(Span span, Clashes clashes) const {
  std::optional<Conflict> conflict;
  cells_.visit(span, [&](Span part, const Cell& cell) {
    if (!conflict && cell.write && clashes(*cell.write)) conflict = {*cell.write, part};
    for (const Access& earlier : cell.shared) {
      if (!conflict && clashes(earlier)) conflict = {earlier, part};
    }
  });
  return conflict;
}

std::optional<Conflict> History::add(Span span, const Access& access) {
  std::optional<Conflict> conflict;
  loans_.visit(span, [&](Span part, const Loan& loan) {
    // A pool may free what it has got back.
    if (conflict || !loan.release || access.kind == Access::Kind::release) return;
    if (!loan.release->stamp.covers(access.stamp) && !(loan.taken && access.stamp.covers(*loan.taken)))
      conflict = {*loan.release, part};
  });
  if (!conflict) {
    conflict = find(span, [&](const Access& earlier) {
      const bool get_on = is_shared(access.kind) && earlier.kind == access.kind;
      return !get_on && !access.stamp.is_ordered_with(earlier.stamp);
    });
  }

  if (!is_shared(access.kind)) {
    cells_.assign(span, {access});
    return conflict;
  }
  cells_.change(span, [&](Cell& cell) {
    std::erase_if(cell.shared, [&](const Access& earlier) {
      return earlier.kind == access.kind && access.stamp.covers(earlier.stamp);
    });
    cell.shared.push_back(access);
  });
  return conflict;
}

std::optional<Conflict> History::give_back(Span span, const Access& release) {
  std::optional<Conflict> conflict;
  loans_.visit(span, [&](Span part, const Loan& loan) {
    if (!conflict && loan.release && !loan.taken) conflict = {*loan.release, part};
  });
  loans_.assign(span, {release});
  if (conflict) return conflict;
  return find(span, [&](const Access& earlier) { return !release.stamp.covers(earlier.stamp); });
}

void History::take(Span span, const Stamp& now) {
  loans_.change(span, [&](Loan& loan) {
    if (!loan.taken) loan.taken = now;
  });
}

}  // namespace misfire::hazards
