// The model of a context: its gate, what it knows to be complete, its quarantine and its sink.
#pragma once

#include <misfire/runtime/quarantine.h>

#include "transcript.h"

namespace misfire::model {

/// Never reused. All live handles on one stream have the same.
using StreamId = std::size_t;
inline constexpr StreamId kDefaultStream = 0;
inline constexpr StreamId kWholeContext = 1;

/// The work that a stream had been given at some moment. Positions count all the context's work.
struct Mark {
  StreamId stream = kDefaultStream;
  std::uint64_t position = 0;
};
using Marks = std::vector<Mark>;

/// Keeps one mark for each stream, in the order in which the streams first came.
void add_mark(Marks& marks, Mark mark);

class GateModel {
 public:
  GateModel(Transcript& transcript, bool strict) : transcript_{transcript}, strict_{strict} {}

  /// What every call gets once the context is poisoned.
  [[nodiscard]] Outcome refusal() const { return cause_ ? poisoned_by(*cause_) : Outcome{}; }
  [[nodiscard]] const Outcome& cause() const { return cause_; }
  [[nodiscard]] bool is_strict() const { return strict_; }

  /// The two halves of a call: up to the driver's answer, and what is done about a failure.
  [[nodiscard]] Outcome attempt(Step step);
  [[nodiscard]] Failure recover(const Failure& primary, bool stateful);
  /// Whether the latest attempt got as far as the driver, and its answer if so.
  [[nodiscard]] const std::optional<Exchange>& answer() const { return answer_; }

  [[nodiscard]] Outcome recoverable(Step step) { return call(step, false); }
  [[nodiscard]] Outcome stateful(Step step) { return call(step, true); }
  [[nodiscard]] Outcome synchronize();
  [[nodiscard]] Failure synchronize_then_error(const Failure& primary);
  [[nodiscard]] Outcome host_memory() { return transcript_.refusal(Step::host_memory); }
  [[nodiscard]] CUdeviceptr taken() const { return transcript_.taken; }

  [[nodiscard]] StreamId add_stream();
  [[nodiscard]] Outcome submit();
  /// Stands for whatever others may have queued on the stream up to now.
  [[nodiscard]] Mark unseen_work(StreamId stream) { return {stream, ++submitted_}; }
  [[nodiscard]] Mark now(StreamId stream) const { return {stream, submitted_}; }
  /// What is complete once the stream has done all that it has now: its own work, and all that it followed.
  [[nodiscard]] Marks reach_of(StreamId stream) const;
  void follow(StreamId stream, const Marks& marks);
  /// A wait or a query, which covers `marks` if the driver says that the work is done.
  [[nodiscard]] Outcome await(const Marks& marks, Step step);
  [[nodiscard]] Outcome await_stream(StreamId stream, Step step = Step::wait_stream) {
    return await(reach_of(stream), step);
  }
  [[nodiscard]] bool is_complete(const Marks& marks) const;
  /// Whether the latest call was answered with success, as opposed to "not ready".
  [[nodiscard]] bool was_ready() const { return answer_->code == CUDA_SUCCESS; }
  /// The start of every call: a refusal, or a failure to make the context current if that is what comes next.
  [[nodiscard]] Outcome enter();

  void report(const Outcome& outcome);

  QuarantineTotals quarantine;
  std::vector<Failure> sink;

 private:
  struct Progress {
    std::uint64_t completed = 0;
    Marks followed;
  };

  [[nodiscard]] Outcome call(Step step, bool stateful);
  void poison(const Failure& cause);
  void complete_everything();

  Transcript& transcript_;
  bool strict_;
  Outcome cause_;
  std::optional<Exchange> answer_;
  std::vector<Progress> progress_{2};
  std::uint64_t submitted_ = 0;
};

}  // namespace misfire::model
