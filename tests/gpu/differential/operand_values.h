// The inputs of an instruction under test.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace misfire::differential {

/// What an operand holds.
struct ValueKind {
  enum class Sort : std::uint8_t { integer, real, predicate, count, angle };

  Sort sort = Sort::integer;
  unsigned bits = 32;          ///< of one element
  unsigned fraction_bits = 0;  ///< of a real
  unsigned elements = 1;

  [[nodiscard]] unsigned register_bits() const noexcept { return bits == 8 ? 16 : bits * elements; }
};

/// For the name of a PTX type, "count" or "angle". Otherwise null.
[[nodiscard]] const ValueKind* value_kind_named(std::string_view name) noexcept;

/// A value for each source, row after row: edge values crossed with each other, and then random ones.
[[nodiscard]] std::vector<std::uint64_t> operand_values(std::span<const ValueKind> sources, std::size_t rows);

}  // namespace misfire::differential
