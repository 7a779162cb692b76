// A trace as Chrome's trace-event JSON.
#include "convert/conversions.h"
#include "convert/trace_reader.h"

#include <fmt/core.h>
#include <misfire/detail/quoting.h>
#include <misfire/detail/result_words.h>

#include <map>

namespace misfire::cli {
namespace {

std::string microseconds_text(std::uint64_t ns) { return fmt::format("{}.{:03}", ns / 1000, ns % 1000); }

/// Empty for a call that has nothing wrong with it.
std::string mark_of(const TracedCall& call) {
  if (call.deferred != CUDA_SUCCESS) return "deferred " + describe(call.deferred);
  if (!call.failed()) return {};
  return describe(detail::api_of(call.name), call.result) + (call.injected ? ", injected" : "");
}

class EventList {
 public:
  void add_call(const TracedCall& call, std::string_view line) {
    const std::string place = fmt::format(R"("pid":{},"tid":{},"ts":{})", call.process, track_of(call),
                                          microseconds_text(call.start_ns));
    const std::string mark = mark_of(call);
    std::string name = call.name;
    if (!call.kernel.empty()) name += ' ' + call.kernel;
    // The viewer colours a slice by its name.
    if (!mark.empty()) name += ": " + mark;
    add(fmt::format(R"({{"ph":"X","cat":"{}","name":{},{},"dur":{},"args":{}}})",
                    mark.empty() ? "call" : "failure", text::json_string(name), place,
                    microseconds_text(call.duration_ns), line));
    // Unlike a short slice, a marker shows at any zoom.
    if (!mark.empty()) {
      add(fmt::format(R"({{"ph":"i","s":"p","cat":"failure","name":{},{}}})", text::json_string(name),
                      place));
    }
  }

  [[nodiscard]] std::string close() && { return std::move(text_) + "\n]}\n"; }

 private:
  /// The viewer takes equal thread numbers in two processes for one thread.
  std::size_t track_of(const TracedCall& call) {
    const auto [track, is_new] = tracks_.try_emplace({call.process, call.thread}, tracks_.size() + 1);
    if (is_new) {
      add(fmt::format(R"({{"ph":"M","name":"thread_name","pid":{},"tid":{},"args":{{"name":"thread {}"}}}})",
                      call.process, track->second, call.thread));
    }
    return track->second;
  }

  void add(const std::string& event) { text_.append(text_.ends_with('[') ? "\n" : ",\n").append(event); }

  std::string text_ = R"({"displayTimeUnit":"ns","traceEvents":[)";
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::size_t> tracks_;
};

}  // namespace

Conversion perfetto_from_trace(const std::string& path) {
  EventList events;
  TraceSummary summary =
      read_trace(path, [&](const TracedCall& call, std::string_view line) { events.add_call(call, line); });
  return {std::move(events).close(), std::move(summary.warnings)};
}

}  // namespace misfire::cli
