// What a rule's `process=` is matched against.
#pragma once

#include <atomic>
#include <string>

namespace misfire::detail {

struct ProcessNames {
  /// Among the processes of a run, in the order of their first driver calls.
  std::string number = "1";
  /// From its command line, so that it stays the same when processes run side by side.
  std::string name;
};

/// The drop-in sets this. The answer changes in a forked child, and stays valid for good.
inline std::atomic<const ProcessNames& (*)()> find_process_names{nullptr};

}  // namespace misfire::detail
