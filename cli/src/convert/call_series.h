// The calls that one rule would count, and which of them fail.
#pragma once

#include <misfire/rule.h>

#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace misfire::cli {

struct FailureKind {
  CUresult code = CUDA_SUCCESS;
  Effect effect = Effect::before;
  /// The program's own state brings it on, so the fake gives it without a rule.
  bool is_probe = false;

  friend auto operator<=>(const FailureKind&, const FailureKind&) = default;
};

/// Failures at even steps.
struct FailureRun {
  FailureKind kind;
  Occurrences when;
  /// Of the first of them:
  std::uint64_t line = 0;
  std::string note;
};

class CallSeries {
 public:
  /// Gives the call's number in the series.
  std::uint64_t count(std::uint64_t thread) noexcept {
    is_shared_ = is_shared_ || (calls_ > 0 && thread != thread_);
    thread_ = thread;
    return ++calls_;
  }

  /// Adds a failure to the latest run of its kind, if it fits there.
  [[nodiscard]] bool extend(FailureKind kind, std::uint64_t occurrence) {
    const auto latest = latest_.find(kind);
    if (latest == latest_.end()) return false;
    Occurrences& when = runs_[latest->second].when;
    if (occurrence <= when.last) return when.contains(occurrence);
    if (when.first == when.last) when.step = occurrence - when.last;
    if (occurrence != when.last + when.step) return false;
    when.last = occurrence;
    return true;
  }

  void start(FailureRun run) {
    latest_[run.kind] = runs_.size();
    runs_.push_back(std::move(run));
  }

  [[nodiscard]] std::uint64_t calls() const noexcept { return calls_; }
  /// Whether several threads made them, so that their order may differ from run to run.
  [[nodiscard]] bool is_shared() const noexcept { return is_shared_; }
  [[nodiscard]] const std::vector<FailureRun>& runs() const noexcept { return runs_; }

 private:
  std::uint64_t calls_ = 0;
  std::uint64_t thread_ = 0;
  bool is_shared_ = false;
  std::vector<FailureRun> runs_;
  std::map<FailureKind, std::size_t> latest_;
};

}  // namespace misfire::cli
