// Gives out the rows of one routine's frame.
#pragma once

#include "decoding/lifetimes.h"
#include "loading/vocabulary.h"

#include <map>
#include <tuple>
#include <unordered_set>

namespace misfire::ptx {

[[nodiscard]] inline Width width_of(Type type) noexcept {
  if (type == Type::pred) return Width::predicate;
  return size_of(type) >= 8 ? Width::wide : Width::narrow;
}

class Rows {
 public:
  explicit Rows(Routine& routine);

  /// Throws `Error` once the frame would be unreasonably large.
  [[nodiscard]] Row fresh(Width width);
  [[nodiscard]] Row constant(std::uint64_t bits, Width width, bool in_dynamic_shared = false);
  [[nodiscard]] Row carry();

  [[nodiscard]] Row temporary(Width width);
  void release_temporaries() noexcept { used_temporaries_ = {}; }

  // What becomes of a value decides whether loading it from unwritten memory is a mistake.

  void note_computed_with(Row row) { computed_with_.insert(row); }
  void note_copy(Row to, Row from) { copies_.emplace(to, from); }
  /// Turns `computed_with` of each load from the bits that are to be decided into the answer.
  void mark_loads(std::vector<Instruction>& instructions);

  /// Lays the frame out again, with rows shared as far as the lifetimes allow. Nothing is given out after it.
  void pack(const std::unordered_map<Row, Stretch>& lifetimes);

 private:
  [[nodiscard]] Row reserve(std::size_t bytes);
  [[nodiscard]] Row place(Width width);

  Routine& routine_;
  std::uint32_t next_predicate_ = 0;
  std::vector<std::pair<Row, Width>> given_;
  std::map<std::tuple<std::uint64_t, Width, bool>, Row> constants_;
  std::optional<Row> carry_;
  std::array<std::vector<Row>, 3> temporaries_;
  std::array<std::size_t, 3> used_temporaries_{};
  std::unordered_set<Row> computed_with_;
  std::unordered_multimap<Row, Row> copies_;
};

}  // namespace misfire::ptx
