// The model of a context: its gate, what it knows to be complete, its quarantine and its sink.
#pragma once

#include <misfire/runtime/quarantine.h>

#include "transcript.h"

namespace misfire::model {

/// Never reused. The default stream's is 0.
using StreamId = std::size_t;

/// The work that a stream had been given at some moment.
struct Mark {
  StreamId stream = 0;
  std::uint64_t position = 0;
};
using Marks = std::vector<Mark>;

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
  [[nodiscard]] Outcome submit(StreamId stream, Step step = Step::submit);
  /// A wait or a query, which covers `mark` if the driver says that the work is done.
  [[nodiscard]] Outcome await(Mark mark, Step step);
  [[nodiscard]] Mark now(StreamId stream) const { return {stream, progress_[stream].submitted}; }
  [[nodiscard]] bool is_complete(const Marks& marks) const;
  /// Adds to the work on one buffer. Only a context-wide wait covers unfinished work on two streams.
  void widen(Marks& marks, Mark more);

  void report(const Outcome& outcome);

  QuarantineTotals quarantine;
  std::vector<Failure> sink;

 private:
  struct Progress {
    std::uint64_t submitted = 0;
    std::uint64_t completed = 0;
  };

  [[nodiscard]] Outcome call(Step step, bool stateful);
  void poison(const Failure& cause);
  void complete_everything();

  Transcript& transcript_;
  bool strict_;
  Outcome cause_;
  std::optional<Exchange> answer_;
  std::vector<Progress> progress_{1};
};

}  // namespace misfire::model
