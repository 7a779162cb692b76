// The call stack of a driver call: a site. docs/rules.md says which frames it has.
//
// Each distinct stack is kept once, until the process ends. Everything here is safe to use from any thread.
#pragma once

#include <misfire/call.h>
#include <misfire/detail/crash_stack.h>
#include <misfire/detail/frame.h>
#include <misfire/detail/source_finder.h>
#include <misfire/detail/stack.h>

#include <atomic>

namespace misfire::detail {

/// Set by the kit when it takes the drop-in's calls, since no command will look their offsets up.
inline std::atomic<bool> names_every_stack_by_source{false};

class CallStack final : public Stack {
 public:
  /// By the names that a report gives. For a call through a table, those are source positions where there is
  /// debug information, which is read the first time. For a call to the drop-in they are offsets, which the
  /// command looks up later.
  [[nodiscard]] Site site() const;
  /// Where its own frames are in the source, innermost first, with one for each function that was inlined. A
  /// frame without a source position has its name for a file, and no line. It reads debug information the
  /// first time.
  [[nodiscard]] std::vector<SourcePlace> places() const;

  [[nodiscard]] std::string innermost_name() const override;
  [[nodiscard]] std::string innermost_function() const override;

  /// As in `Site`. It may be null.
  const Frame* via = nullptr;
  std::vector<const Frame*> frames;
  std::string id;
  bool is_exiting = false;
  bool is_through_table = false;
};

/// Gives the stack of the site, and unwinds it first unless that has been done. Call it on the thread that is
/// making the call, and under no lock: it may take the dynamic linker's.
const CallStack& capture_stack(CallSite& site, const void* frame = nullptr);
inline const CallStack& capture_stack(Call& call) { return capture_stack(call.site, call.frame); }

/// The stack that has been captured or else, for a site whose call is over, one with that site's frame alone.
[[nodiscard]] const CallStack& stack_of(const CallSite& site);

/// The stack at which a signal came, named in the way that the other site's is. It reads debug information.
[[nodiscard]] const CallStack& stack_like(const CrashStack& interrupted, const CallSite& other);

/// While it lasts, this thread's stacks end below the function that `frame` belongs to. A function that a
/// sweep calls from several places then has the same sites each time.
class StackFloor {
 public:
  explicit StackFloor(const void* frame) noexcept;
  StackFloor(const StackFloor&) = delete;
  StackFloor& operator=(const StackFloor&) = delete;
  ~StackFloor();

 private:
  std::uintptr_t outer_;
};

/// Reads debug information the first time.
[[nodiscard]] SourcePlace place_of(const Frame& frame);

/// Every frame of every stack so far, but for the first `known`. The list only ever grows.
[[nodiscard]] std::vector<const Frame*> frames_after(std::size_t known);

}  // namespace misfire::detail
