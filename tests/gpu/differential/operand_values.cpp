#include "operand_values.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>
#include <utility>

namespace misfire::differential {
namespace {

using Sort = ValueKind::Sort;
using Values = std::vector<std::uint64_t>;

// clang-format off
constexpr std::pair<std::string_view, ValueKind> kValueKinds[] = {
    {"pred", {Sort::predicate}}, {"count", {Sort::count}}, {"angle", {Sort::angle}},
    {"u8", {Sort::integer, 8}}, {"s8", {Sort::integer, 8}},
    {"b16", {Sort::integer, 16}}, {"u16", {Sort::integer, 16}}, {"s16", {Sort::integer, 16}},
    {"b32", {Sort::integer, 32}}, {"u32", {Sort::integer, 32}}, {"s32", {Sort::integer, 32}},
    {"b64", {Sort::integer, 64}}, {"u64", {Sort::integer, 64}}, {"s64", {Sort::integer, 64}},
    {"u16x2", {Sort::integer, 16, 0, 2}}, {"s16x2", {Sort::integer, 16, 0, 2}},
    {"f16", {Sort::real, 16, 10}}, {"f16x2", {Sort::real, 16, 10, 2}},
    {"bf16", {Sort::real, 16, 7}}, {"bf16x2", {Sort::real, 16, 7, 2}},
    {"e4m3x2", {Sort::real, 8, 3, 2}}, {"e5m2x2", {Sort::real, 8, 2, 2}},
    {"tf32", {Sort::real, 32, 23}}, {"f32", {Sort::real, 32, 23}}, {"f64", {Sort::real, 64, 52}}};
// clang-format on

std::uint64_t ones(unsigned bits) { return ~std::uint64_t{0} >> (64 - bits); }
std::uint64_t top_bit(const ValueKind& kind) { return std::uint64_t{1} << (kind.bits - 1); }
std::uint64_t infinity_of(const ValueKind& kind) { return top_bit(kind) - 1 - ones(kind.fraction_bits); }
std::uint64_t unity_of(const ValueKind& kind) { return infinity_of(kind) >> 1 & infinity_of(kind); }

Values real_edges(const ValueKind& kind) {
  const std::uint64_t sign = top_bit(kind);
  const std::uint64_t step = std::uint64_t{1}
                             << kind.fraction_bits;  // doubles a value; also the least normal
  const std::uint64_t infinity = infinity_of(kind);
  const std::uint64_t one = unity_of(kind);
  // clang-format off
  return {0, sign, one, sign | (one + 1), infinity, infinity | step / 2 | 1, step, one - 1, sign | infinity,
          sign | infinity | step / 4, 1, sign | (step - 1), infinity - 1, sign | (infinity - 1), sign | one, step + 1,
          one - 2, one - step, one + step / 2, sign | (one + step + step / 4), sign | step, step / 2};
  // clang-format on
}

/// The most telling ones come first.
Values edges_of(const ValueKind& kind) {
  const std::uint64_t top = top_bit(kind);
  const std::uint64_t all = ~std::uint64_t{0};
  switch (kind.sort) {
    case Sort::predicate: return {0, 1};
    case Sort::count: return {0, 1, 31, 32, 33, 8, 64, 257, 15, 16, 63, 255, 256, 0xffffffff, 0x80000000};
    case Sort::angle: return {0, 0x80000000, 0x7f800000, 0xffc00001, 1, 0x80000001, 0x40490fdb, 0x3fc90fdb};
    case Sort::real: return real_edges(kind);
    case Sort::integer: break;
  }
  // clang-format off
  return {0, 1, all, top, top - 1, 2, all - 6, 0x80ff7f0180ff7f01, top + 1, 127, 128, 255, 256, 0x7fff, 0x8000, 0xffff,
          0x800000, 0x1000001, 0x80000000, 0xffffffff, all - 128, all - 0x8000};
  // clang-format on
}

class Dice {
 public:
  std::uint64_t below(std::uint64_t limit) { return engine_() % limit; }

  std::uint64_t element(const ValueKind& kind, const Values& edges) {
    if (below(6) == 0 || kind.sort == Sort::predicate) return edges[below(edges.size())];
    if (kind.sort == Sort::count) return below(below(4) == 0 ? 70 : 33);
    if (kind.sort == Sort::angle)
      return std::bit_cast<std::uint32_t>(static_cast<float>(below(6283)) / 1000 -
                                          3.141F);  // NOLINT(modernize-use-std-numbers): as recorded
    const std::uint64_t bits = engine_() & ones(kind.bits);
    if (below(3) == 0) return bits;
    // Trailing zeros make ties.
    const std::uint64_t round =
        below(2) == 0 ? bits : bits & ~ones(1 + static_cast<unsigned>(below(kind.bits - 1)));
    if (kind.sort == Sort::real) return with_telling_exponent(kind, round);
    const std::uint64_t small = round >> below(kind.bits);
    return below(2) == 0 ? small : 0 - small;
  }

 private:
  /// Near 1, or near the limits of the narrower types.
  std::uint64_t with_telling_exponent(const ValueKind& kind, std::uint64_t bits) {
    constexpr std::uint64_t kReaches[] = {3, 3, 10, 26, 66, 152};
    const std::uint64_t reach = kReaches[below(std::size(kReaches))];
    const std::uint64_t exponent = (below(2 * reach + 1) - reach) << kind.fraction_bits;
    return (bits & ~infinity_of(kind)) | ((unity_of(kind) + exponent) & infinity_of(kind));
  }

  std::mt19937_64 engine_{2024};
};

/// Which of two f64 NaNs survives depends on the order in which the GPU's assembler leaves the operands.
void keep_one_wide_nan(std::span<const ValueKind> sources, std::span<std::uint64_t> row) {
  bool has_nan = false;
  for (std::size_t index = 0; index < row.size(); ++index) {
    if (sources[index].fraction_bits != 52 || !std::isnan(std::bit_cast<double>(row[index]))) continue;
    if (std::exchange(has_nan, true)) row[index] = 0;
  }
}

}  // namespace

const ValueKind* value_kind_named(std::string_view name) noexcept {
  for (const auto& [word, kind] : kValueKinds) {
    if (word == name) return &kind;
  }
  return nullptr;
}

Values operand_values(std::span<const ValueKind> sources, std::size_t rows) {
  // Up to three sources are crossed, with as many edge values each as fit into three quarters of the rows.
  const std::size_t crossed = std::min<std::size_t>(sources.size(), 3);
  std::size_t most = 1;
  while (std::pow(most + 1, crossed) <= static_cast<double>(rows) * 0.75) ++most;
  std::vector<Values> edges;
  std::size_t crossings = 1;
  for (const ValueKind& kind : sources) {
    edges.push_back(edges_of(kind));
    if (edges.size() <= crossed) crossings *= std::min(most, edges.back().size());
  }

  Dice dice;
  Values values(rows * sources.size());
  for (std::size_t row = 0; row < rows; ++row) {
    const std::span<std::uint64_t> cells{&values[row * sources.size()], sources.size()};
    std::size_t digits = row;
    for (std::size_t index = 0; index < sources.size(); ++index) {
      const ValueKind& kind = sources[index];
      const std::size_t base = std::min(most, edges[index].size());
      const bool is_edge = row < crossings && index < crossed;
      cells[index] =
          (is_edge ? edges[index][digits % base] : dice.element(kind, edges[index])) & ones(kind.bits);
      if (kind.elements == 2)
        cells[index] |= (dice.element(kind, edges[index]) & ones(kind.bits)) << kind.bits;
      digits /= base;
    }
    keep_one_wide_nan(sources, cells);
  }
  return values;
}

}  // namespace misfire::differential
