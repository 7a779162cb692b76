// The files through which the command and the drop-in talk. Both come from one build, and nothing keeps the
// files.
//
// Each run has a folder. The command writes its orders there, and each process that calls the driver adds a
// journal. A journal is a mapped file, so it is whole however its process ends.
#pragma once

#include <misfire/detail/observer.h>

#include <climits>
#include <cstdint>

namespace misfire::detail {

inline constexpr const char* kRunFolderVariable = "MISFIRE_RUN_FOLDER";
inline constexpr const char* kOrdersFile = "orders";
/// Journals sort by the time at which they began.
inline constexpr const char* kJournalPrefix = "journal-";

/// The drop-in depends on a library of this name, so the dynamic linker looks there for what the drop-in
/// lacks. It is a link to the real driver, or else a library of refusals.
inline constexpr const char* kBeyondLibrary = "libmisfire-beyond.so";

/// The text of the plan follows it.
struct Orders {
  /// Which calls go into the journal.
  enum class Calls : std::uint8_t { none, near_faults, all };

  std::uint64_t size = sizeof(Orders);
  Calls calls = Calls::none;
  bool skips_kernels = false;
  std::uint64_t kernel_budget = 0;
  std::uint64_t fatal_call_limit = 0;
  /// Either may be empty.
  char real_driver[PATH_MAX]{};
  char trace_file[PATH_MAX]{};
};

struct JournalCall {
  CallEvent event;
  std::uint32_t site = 0;  ///< counts the `Record::site`s from 0
};

/// A record is this byte and then its fields. A text or a list is a 32-bit count and then its items.
enum class Record : std::uint8_t {
  object,          ///< the name that sites give the program or a library, and its path
  site,            ///< its name
  call,            ///< a JournalCall
  failed_wait,     ///< whether the busy objects are known, and their list
  finding,         ///< its kind, its message, and a list of steps of four texts each
  rule_fired,      ///< the rule's place in the plan, as 32 bits
  message,         ///< a text for the user
  skipped_kernel,  ///< its name
  fatal_loop
};

/// The records follow it.
struct JournalHeader {
  static constexpr std::size_t kRecentCalls = 24;

  std::uint64_t end = sizeof(JournalHeader);  ///< of the last whole record
  bool is_cut_short = false;                  ///< for want of room
  bool has_exited = false;
  /// Calls that came after the last record, in a ring.
  std::uint64_t recent_count = 0;
  JournalCall recent[kRecentCalls];

  template <class Visit>
  void for_each_recent(Visit visit) const {
    const std::uint64_t kept = recent_count < kRecentCalls ? recent_count : kRecentCalls;
    for (std::uint64_t back = kept; back > 0; --back) visit(recent[(recent_count - back) % kRecentCalls]);
  }
};

}  // namespace misfire::detail
