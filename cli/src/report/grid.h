// A report's runs by call site and fault, and its findings among them.
#pragma once

#include "report/report.h"

namespace misfire::cli {

struct ListedFinding {
  enum class Standing : std::uint8_t { confirmed, unconfirmed, suppressed };

  const Finding* finding;
  Standing standing;
  std::size_t number;  ///< from 1
};

/// It points into the report.
struct Grid {
  struct Cell {
    std::vector<const SweepRun*> runs;
    /// Those whose plans aim here. No finding is in two cells.
    std::vector<ListedFinding> findings;
  };

  struct Row {
    std::string call;
    std::string site;
    std::vector<std::string> callers;
    /// By the fault's name.
    std::map<std::string, Cell> cells;
  };

  explicit Grid(const Report& report);

  /// The first finding that the run showed, or null.
  [[nodiscard]] const ListedFinding* finding_shown_by(const SweepRun& run) const;

  /// Both are in the order of their first runs.
  std::vector<Row> rows;
  std::vector<std::string> faults;
  std::vector<ListedFinding> findings;
  /// Those that are in no cell, as when no fault was needed.
  std::vector<ListedFinding> unplaced;

 private:
  std::map<std::string_view, std::size_t> by_plan_;
};

/// The last of the finding's own steps, or else its last fault, or null.
[[nodiscard]] const Finding::Step* telling_step_of(const Finding& finding);

}  // namespace misfire::cli
