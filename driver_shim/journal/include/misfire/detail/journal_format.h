// The bytes of a journal. Its writer and its reader come from one build, so the format has no version.
#pragma once

#include <misfire/detail/crash_stack.h>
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
  process,      ///< its number and its name, as texts; always the first
  frame,        ///< a Frame's members, in order
  site,         ///< a Site's members, in order
  call,         ///< a JournalCall
  failed_wait,  ///< whether the busy objects are known, and their list
  finding,      ///< its kind, its message, and a list of steps, each with its members in order
  rule_fired,   ///< the rule's place in the plan, as 32 bits
  remark,       ///< a Remark and its text
  fatal_loop
};

/// What a text for the user is about.
enum class Remark : std::uint8_t {
  message,
  refusal,
  skipped_kernel,
  refused_kernel,
  refused_library,
  host_exhausted
};
inline constexpr std::size_t kRemarkCount = 6;

/// The calls that came after the last record, in a ring.
struct RecentCalls {
  static constexpr std::size_t kRoom = 24;

  template <class Visit>
  void for_each(Visit visit) const {
    for (std::uint64_t back = count < kRoom ? count : kRoom; back > 0; --back)
      visit(calls[(count - back) % kRoom]);
  }

  std::uint64_t count = 0;
  JournalCall calls[kRoom];
};

/// The outermost call that a thread is in.
struct OpenCall {
  std::uint32_t thread = 0;
  /// With the calls of host functions that it runs. At 0 the place is free.
  std::uint32_t depth = 0;
  Entry entry{};
  std::uint32_t site = 0;
};

/// The records follow it.
struct JournalHeader {
  /// In place of a signal.
  static constexpr int kSanitizerError = -1;

  std::uint64_t end = sizeof(JournalHeader);  ///< of the last whole record
  bool has_exited = false;
  bool has_left_span = false;
  bool has_passed_over_pages = false;
  int exit_status = 0;
  /// The signal of which the process is dying, or 0. Only then does `crash` mean anything.
  int fatal_signal = 0;
  RecentCalls recent;
  std::array<OpenCall, 64> open_calls{};
  CrashStack crash;
};

}  // namespace misfire::detail
