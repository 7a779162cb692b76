// All that the command has to say about a run or a sweep. docs/formats.md describes it as JSON.
#pragma once

#include <misfire/detail/source_finder.h>
#include <misfire/sweep_report.h>

#include <map>
#include <string>
#include <vector>

namespace misfire::cli {

using detail::SourcePlace;

struct Report {
  enum class Mode : std::uint8_t { run, sweep };

  Mode mode = Mode::sweep;
  /// The program and its arguments, as the user gave them.
  std::vector<std::string> command;
  /// The options that `misfire run` needs besides a plan to run it the same way, such as {"--driver",
  /// "real"}.
  std::vector<std::string> run_options;
  /// What `misfire sweep` needs besides those to judge it the same way, such as {"--compare", "out.bin"}.
  std::vector<std::string> sweep_options;
  /// A `run` has findings, notes and perhaps an error, but no `runs`.
  SweepReport results;
  /// Findings that a suppression matched. They do not count for the exit status.
  std::vector<Finding> suppressed;
  /// By the frame's name.
  std::map<std::string, SourcePlace> places;
  /// The shards that it covers, counted from 1, out of `shard_count`.
  std::vector<std::size_t> shards{1};
  std::size_t shard_count = 1;
  /// Whether it is a merge that is incomplete only for want of some shards.
  bool awaits_shards = false;
  /// For a `run`, completes "the program ...".
  std::string ending;
  double seconds = 0;
  /// The options that chose a sweep's faults, such as "--depth=2". Shards must agree on them.
  std::vector<std::string> selection;
};

}  // namespace misfire::cli
