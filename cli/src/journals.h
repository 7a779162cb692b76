// Reads what the processes of one run have left.
#pragma once

#include "report/places.h"

#include <misfire/detail/run_log.h>

#include <filesystem>
#include <set>

namespace misfire::cli {

struct Journals {
  detail::RunLog log;
  /// How many processes called the driver.
  std::size_t processes = 0;
  /// Whether one of them ended without running its exit handlers.
  bool has_sudden_end = false;
  bool has_looped = false;
  bool is_cut_short = false;
  std::set<std::size_t> fired_rules;
  std::vector<std::string> messages;
  std::set<std::string> skipped_kernels;
  ObjectPaths objects;
};

/// A program can write over its journal, so one that makes no sense is read as far as it does.
[[nodiscard]] Journals read_journals(const std::filesystem::path& folder, std::size_t per_site);

}  // namespace misfire::cli
