// Reads what the processes of one run have left.
#pragma once

#include <misfire/detail/journal_format.h>
#include <misfire/detail/sweep_engine.h>

#include <array>
#include <filesystem>
#include <map>
#include <set>

namespace misfire::detail {

/// By their names.
using KnownFrames = std::map<std::string, Frame>;

/// A process that recorded its own crash.
struct RecordedCrash {
  /// Or `JournalHeader::kSanitizerError`.
  int signal = 0;
  bool is_deliberate = false;
  Site site;
  /// With the process's last call, the faults and the timeline, and nothing else.
  Finding context;
};

struct Journals {
  /// In the order in which they were made, each once.
  [[nodiscard]] const std::vector<std::string>& remarks(Remark kind) const {
    return all_remarks[static_cast<std::size_t>(kind)];
  }

  RunLog log;
  /// How many processes called the driver.
  std::size_t processes = 0;
  std::vector<RecordedCrash> crashes;
  /// Whether one of them ended without running its exit handlers.
  bool has_sudden_end = false;
  bool has_looped = false;
  bool has_left_span = false;
  bool has_passed_over_pages = false;
  bool is_cut_short = false;
  std::set<std::size_t> fired_rules;
  std::array<std::vector<std::string>, kRemarkCount> all_remarks;
  KnownFrames frames;
};

/// A crash's finding so far: the log's last call, its faults and its timeline.
[[nodiscard]] Finding context_of_crash(const RunLog& log);

/// A program can write over its journal, so one that makes no sense is read as far as it does.
[[nodiscard]] Journals read_journals(const std::filesystem::path& folder, const Trial& trial);

}  // namespace misfire::detail
