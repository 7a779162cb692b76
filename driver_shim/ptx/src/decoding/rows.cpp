#include "decoding/rows.h"

#include "loading/tokens.h"

#include <algorithm>

namespace misfire::ptx {
namespace {

constexpr std::size_t kMaxRegisterBytes = std::size_t{128} << 20;

}  // namespace

Rows::Rows(Routine& routine) : routine_{routine} {
  // The first row of all is `kTrueRow`.
  std::ignore = constant(1, Width::predicate);
}

Row Rows::reserve(std::size_t bytes) {
  if (routine_.register_bytes >= kMaxRegisterBytes) {
    throw Error{Error::Code::not_supported, quoted(routine_.name) + " has too many registers"};
  }
  return Row{
      static_cast<std::uint32_t>(std::exchange(routine_.register_bytes, routine_.register_bytes + bytes))};
}

Row Rows::fresh(Width width) { return given_.emplace_back(place(width), width).first; }

Row Rows::place(Width width) {
  if (width != Width::predicate) return reserve(kLanes * std::size_t{width == Width::wide ? 8U : 4U});
  if (next_predicate_ % Registers::kAlignment == 0) {
    next_predicate_ = static_cast<std::uint32_t>(reserve(Registers::kAlignment));
  }
  return Row{std::exchange(next_predicate_, next_predicate_ + std::uint32_t{sizeof(Mask)})};
}

Row Rows::constant(std::uint64_t bits, Width width, bool in_dynamic_shared) {
  if (width == Width::narrow) bits = static_cast<std::uint32_t>(bits);
  const std::tuple key{bits, width, in_dynamic_shared};
  if (const auto known = constants_.find(key); known != constants_.end()) return known->second;
  const Row row = fresh(width);
  routine_.constants.push_back({row, width, bits, in_dynamic_shared});
  return constants_[key] = row;
}

Row Rows::carry() {
  if (!carry_) carry_ = fresh(Width::predicate);
  return *carry_;
}

Row Rows::temporary(Width width) {
  std::vector<Row>& rows = temporaries_[static_cast<std::size_t>(width)];
  std::size_t& used = used_temporaries_[static_cast<std::size_t>(width)];
  if (used == rows.size()) rows.push_back(fresh(width));
  return rows[used++];
}

void Rows::mark_loads(std::vector<Instruction>& instructions) {
  for (std::vector<Row> pending{computed_with_.begin(), computed_with_.end()}; !pending.empty();) {
    const auto [first, last] = copies_.equal_range(pending.back());
    pending.pop_back();
    for (auto copy = first; copy != last; ++copy) {
      if (computed_with_.insert(copy->second).second) pending.push_back(copy->second);
    }
  }
  for (Instruction& load : instructions) {
    for (unsigned element = 0; load.computed_with >> element != 0; ++element) {
      if (!computed_with_.contains(load.rows[1 + element]))
        load.computed_with &= static_cast<std::uint8_t>(~(1U << element));
    }
  }
}

void Rows::pack(const std::unordered_map<Row, Stretch>& lifetimes) {
  routine_.register_bytes = next_predicate_ = 0;
  std::unordered_map<Row, Row> moved;
  std::multimap<std::size_t, std::pair<Row, Width>> by_start;
  for (const auto& [row, width] : given_) {
    const auto life = lifetimes.find(row);
    if (width == Width::predicate || life == lifetimes.end()) {
      moved[row] = place(width);
    } else {
      by_start.emplace(life->second.first, std::pair{row, width});
    }
  }
  // Lanes on other paths use the same frame, so a row is shared only with those that divide it in the same
  // way.
  std::multimap<std::size_t, std::pair<Row, Width>> by_end;
  std::map<Width, std::vector<Row>> spare;
  for (const auto& [start, wanted] : by_start) {
    for (; !by_end.empty() && by_end.begin()->first < start; by_end.erase(by_end.begin()))
      spare[by_end.begin()->second.second].push_back(by_end.begin()->second.first);
    const auto [row, width] = wanted;
    std::vector<Row>& free = spare[width];
    if (free.empty()) free.push_back(place(width));
    by_end.emplace(lifetimes.at(row).last, std::pair{moved[row] = free.back(), width});
    free.pop_back();
  }

  const auto move = [&](Row& row) { row = moved.at(row); };
  for (std::vector<Instruction>* instructions : {&routine_.set_up, &routine_.instructions}) {
    for (Instruction& instruction : *instructions) {
      std::ranges::for_each(instruction.rows, move);
      move(instruction.guard);
    }
  }
  std::ranges::for_each(routine_.constants, move, &Routine::Constant::row);
  std::ranges::for_each(routine_.listed_rows, move);
  move(routine_.frame_pointer);
}

}  // namespace misfire::ptx
