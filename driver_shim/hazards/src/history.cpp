#include <misfire/detail/history.h>

namespace misfire::hazards {
namespace {

bool is_shared(Access::Kind kind) { return kind == Access::Kind::read || kind == Access::Kind::atomic; }

/// Thousands of streams may read the same bytes, so a long list is thinned only when it is full.
void add_shared(std::vector<Access>& shared, const Access& access) {
  constexpr std::size_t kShort = 32;
  if (shared.size() <= kShort || shared.size() == shared.capacity()) {
    std::erase_if(shared, [&](const Access& earlier) { return access.stamp.covers(earlier.stamp); });
    if (shared.size() > kShort) shared.reserve(2 * shared.size());
  }
  shared.push_back(access);
}

}  // namespace

template <class Clashes>
std::optional<Conflict> History::find(Span span, Access::Kind kind, Clashes clashes) const {
  std::optional<Conflict> conflict;
  cells_.visit(span, [&](Span part, const Cell& cell) {
    if (!conflict && cell.write && clashes(*cell.write)) conflict = {*cell.write, part};
    for (const std::vector<Access>* shared : {&cell.reads, &cell.atomics}) {
      if (shared->empty() || shared->front().kind == kind) continue;
      for (const Access& earlier : *shared) {
        if (!conflict && clashes(earlier)) conflict = {earlier, part};
      }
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
    conflict = find(span, access.kind,
                    [&](const Access& earlier) { return !access.stamp.is_ordered_with(earlier.stamp); });
  }

  if (!is_shared(access.kind)) {
    cells_.assign(span, {access});
    return conflict;
  }
  cells_.change(span, [&](Cell& cell) {
    add_shared(access.kind == Access::Kind::read ? cell.reads : cell.atomics, access);
  });
  return conflict;
}

void History::forget_reads(Span span) {
  cells_.change(span, [](Cell& cell) { cell.reads.clear(); });
}

std::vector<Stamp> History::writers_of(Span span) const {
  std::vector<Stamp> writers;
  cells_.visit(span, [&](Span /*part*/, const Cell& cell) {
    if (cell.write) writers.push_back(cell.write->stamp);
    for (const Access& atomic : cell.atomics) writers.push_back(atomic.stamp);
  });
  return writers;
}

std::optional<Conflict> History::give_back(Span span, const Access& release) {
  std::optional<Conflict> conflict;
  loans_.visit(span, [&](Span part, const Loan& loan) {
    if (!conflict && loan.release && !loan.taken) conflict = {*loan.release, part};
  });
  loans_.assign(span, {release});
  if (conflict) return conflict;
  return find(span, release.kind,
              [&](const Access& earlier) { return !release.stamp.covers(earlier.stamp); });
}

void History::take(Span span, const Stamp& now) {
  loans_.change(span, [&](Loan& loan) {
    if (!loan.taken) loan.taken = now;
  });
}

}  // namespace misfire::hazards
