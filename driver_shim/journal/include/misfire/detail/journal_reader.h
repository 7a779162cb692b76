// Reads what the processes of one run have left.
#pragma once

#include <misfire/detail/run_log.h>

#include <filesystem>
#include <map>
#include <set>

namespace misfire::detail {

/// The paths of the program and its libraries, by the names that sites give them: "libcodec.so.1" for
/// "libcodec.so.1+0x2f10". The offset is a return address, from the object's lowest mapping.
using ObjectPaths = std::map<std::string, std::string>;

struct Journals {
  RunLog log;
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

}  // namespace misfire::detail
