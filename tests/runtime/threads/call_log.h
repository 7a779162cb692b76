// The entries and exits of driver calls in one order, and what the gate promises about them.
#pragma once

#include <misfire/layer.h>

#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

namespace misfire::test {

class CallLog {
 public:
  explicit CallLog(Driver next)
      : driver_{intercept(std::move(next), [this](Call& call, const Driver& below) {
          add({call.entry, std::this_thread::get_id(), false});
          const CUresult result = below.invoke(call);
          add({call.entry, std::this_thread::get_id(), true, result});
          return result;
        })} {}

  [[nodiscard]] const Driver& driver() const noexcept { return driver_; }

  /// The first broken promise, or nothing. Call it once the threads have ended.
  [[nodiscard]] std::string first_violation() const {
    std::set<std::thread::id> submitting;
    std::set<std::thread::id> owing_a_wait;
    std::set<std::thread::id> recovering;
    bool recovery_failed = false;
    for (const Step& step : steps_) {
      const bool is_submission = step.entry == Entry::cuMemsetD8Async || step.entry == Entry::cuEventRecord;
      const bool failed = step.result != CUDA_SUCCESS && step.result != CUDA_ERROR_NOT_READY;
      if (step.is_exit) {
        submitting.erase(step.thread);
        if (recovering.erase(step.thread) != 0) recovery_failed |= failed;
        if (failed && step.entry != Entry::cuCtxSynchronize) owing_a_wait.insert(step.thread);
      } else if (owing_a_wait.erase(step.thread) != 0) {
        if (step.entry != Entry::cuCtxSynchronize) return "a failure was not followed by a wait";
        if (!submitting.empty()) return "a recovery wait began before an admitted submission had been made";
        recovering.insert(step.thread);
      } else if (is_submission) {
        if (!recovering.empty()) return "a submission was admitted during recovery";
        if (recovery_failed) return "a submission was admitted after recovery had failed";
        submitting.insert(step.thread);
      }
    }
    return owing_a_wait.empty() ? "" : "a failure was never waited for";
  }

 private:
  struct Step {
    Entry entry;
    std::thread::id thread;
    bool is_exit;
    CUresult result = CUDA_SUCCESS;
  };

  void add(const Step& step) {
    {
      const std::scoped_lock lock{mutex_};
      steps_.push_back(step);
    }
    // Makes calls overlap even on one core.
    std::this_thread::yield();
  }

  std::mutex mutex_;
  std::vector<Step> steps_;
  Driver driver_;
};

}  // namespace misfire::test
