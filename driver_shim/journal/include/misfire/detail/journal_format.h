// The bytes of a journal. Its writer and its reader come from one build, so the format has no version.
#pragma once

#include <misfire/detail/observer.h>

#include <cstdint>

namespace misfire::detail {

/// Journals sort by the time at which they began.
inline constexpr const char* kJournalPrefix = "journal-";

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
