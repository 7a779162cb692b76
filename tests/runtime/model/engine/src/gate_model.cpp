#include "gate_model.h"

#include <algorithm>

namespace misfire::model {

Outcome GateModel::attempt(Step step) {
  answer_.reset();
  if (cause_) return refusal();
  if (Outcome unbound = transcript_.refusal(Step::bind)) {
    poison(*unbound);
    return unbound;
  }
  answer_ = transcript_.expect(step);
  return answer_->outcome();
}

Failure GateModel::recover(const Failure& primary, bool stateful) {
  if (stateful) poison(primary);
  Outcome wait = transcript_.refusal(Step::bind);
  if (!wait) wait = transcript_.expect(Step::wait_context).outcome();
  if (!wait) {
    complete_everything();
    return primary;
  }
  Failure both = completion_failure(primary, *wait);
  poison(both);
  return both;
}

Outcome GateModel::call(Step step, bool stateful) {
  const Outcome outcome = attempt(step);
  return outcome && answer_ ? recover(*outcome, stateful) : outcome;
}

Outcome GateModel::synchronize() {
  Outcome outcome = attempt(Step::wait_context);
  if (outcome) {
    poison(*outcome);
  } else {
    complete_everything();
  }
  return outcome;
}

Failure GateModel::synchronize_then_error(const Failure& primary) {
  if (cause_) return select_without_wait(primary);
  const Outcome wait = synchronize();
  return wait ? completion_failure(primary, *wait) : primary;
}

StreamId GateModel::add_stream() {
  progress_.emplace_back();
  return progress_.size() - 1;
}

Outcome GateModel::submit(StreamId stream, Step step) {
  // A call that fails may still have queued its work.
  if (!cause_) ++progress_[stream].submitted;
  return recoverable(step);
}

Outcome GateModel::await(Mark mark, Step step) {
  Outcome outcome = recoverable(step);
  if (!outcome && answer_->code == CUDA_SUCCESS) {
    std::uint64_t& completed = progress_[mark.stream].completed;
    completed = std::max(completed, mark.position);
  }
  return outcome;
}

bool GateModel::is_complete(const Marks& marks) const {
  return std::all_of(marks.begin(), marks.end(),
                     [&](Mark mark) { return progress_[mark.stream].completed >= mark.position; });
}

void GateModel::widen(Marks& marks, Mark more) {
  if (!is_complete(marks) && marks.front().stream != more.stream) {
    // No stream wait can name this one.
    more = {add_stream(), 1};
    progress_.back().submitted = 1;
  }
  marks = {more};
}

void GateModel::report(const Outcome& outcome) {
  if (outcome) sink.push_back(*outcome);
}

void GateModel::poison(const Failure& cause) {
  if (!cause_) cause_ = cause;
}

void GateModel::complete_everything() {
  for (Progress& stream : progress_) stream.completed = stream.submitted;
}

}  // namespace misfire::model
