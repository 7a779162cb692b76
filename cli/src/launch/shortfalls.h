// What kept runs from being judged in full, besides what the program did.
#pragma once

#include <misfire/detail/journal_reader.h>

namespace misfire::cli {

/// Gathers them over any number of runs. Not thread-safe.
class Shortfalls {
 public:
  void add(const detail::Journals& journals);

  /// Adds to the report's notes, and to what it has not judged.
  void write_to(SweepReport& report) const;

 private:
  std::set<std::string> refusals_;
  std::set<std::string> skipped_kernels_;
  std::set<std::string> refused_kernels_;
  /// Whole sentences.
  std::set<std::string> obstacles_;
  bool is_cut_short_ = false;
};

}  // namespace misfire::cli
