#include "decoding/rows.h"

#include "loading/tokens.h"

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

Row Rows::fresh(Width width) {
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

}  // namespace misfire::ptx
