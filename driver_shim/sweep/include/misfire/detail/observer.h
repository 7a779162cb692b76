// The layer that tells a sweep what a run does. It sits above the injector.
#pragma once

#include <misfire/detail/call_stack.h>
#include <misfire/driver.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

namespace misfire::detail {

/// A call that has returned, as plain data that can cross to another process.
struct CallEvent {
  Entry entry{};
  bool has_stream = false;
  CUresult result = CUDA_SUCCESS;
  CUresult injected = CUDA_SUCCESS;
  std::uint32_t process = 0;  ///< left to the sink
  std::uint32_t thread = 0;
  std::uint64_t object = 0;  ///< what the call created, or tried to release
  std::uint64_t stream = 0;
  std::uint64_t bytes = 0;  ///< of an allocation
  /// On the steady clock, which processes share.
  std::chrono::nanoseconds began{};
};

/// As `Hooks::busy_objects` gives them.
using BusyObjects = std::optional<std::vector<std::uint64_t>>;

/// Called on the program's threads.
class RunSink {
 public:
  RunSink() = default;
  RunSink(const RunSink&) = delete;
  RunSink& operator=(const RunSink&) = delete;
  virtual ~RunSink() = default;

  /// A thread has entered the driver, and has left it. The second comes before `on_call`.
  virtual void on_entry(std::uint32_t /*thread*/, Entry /*entry*/, const CallStack& /*stack*/) {}
  virtual void on_return(std::uint32_t /*thread*/) {}
  virtual void on_call(const CallEvent& event, const CallStack& stack) = 0;
  virtual void on_failed_wait(const BusyObjects& busy) = 0;
  /// The program keeps calling a dead device. This should end it.
  virtual void on_fatal_loop() = 0;
};

/// With `from_first_fault`, a call costs next to nothing until a rule fires, so a program keeps its speed.
enum class Watch : std::uint8_t { all_calls, from_first_fault };

/// Every `fatal_call_limit` calls that fail with a sticky code count as a loop.
[[nodiscard]] Driver observe(Driver next, std::shared_ptr<RunSink> sink, std::uint64_t fatal_call_limit,
                             Watch watch = Watch::all_calls);

}  // namespace misfire::detail
