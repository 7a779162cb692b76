#include "gate_model.h"

#include <algorithm>

namespace misfire::model {

void add_mark(Marks& marks, Mark mark) {
  const auto known =
      std::find_if(marks.begin(), marks.end(), [&](Mark other) { return other.stream == mark.stream; });
  if (known == marks.end()) {
    marks.push_back(mark);
  } else {
    known->position = std::max(known->position, mark.position);
  }
}

Outcome GateModel::enter() {
  if (cause_) return refusal();
  Outcome unbound = transcript_.refusal(Step::bind);
  if (unbound) poison(*unbound);
  return unbound;
}

Outcome GateModel::attempt(Step step) {
  answer_.reset();
  if (Outcome refused = enter()) return refused;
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

Outcome GateModel::submit() {
  // A call that fails may still have queued its work.
  if (!cause_) ++submitted_;
  return recoverable(Step::submit);
}

Marks GateModel::reach_of(StreamId stream) const {
  Marks marks = progress_[stream].followed;
  marks.push_back(now(stream));
  return marks;
}

void GateModel::follow(StreamId stream, const Marks& marks) {
  for (const Mark& mark : marks) add_mark(progress_[stream].followed, mark);
}

Outcome GateModel::await(const Marks& marks, Step step) {
  Outcome outcome = recoverable(step);
  if (outcome || !was_ready()) return outcome;
  for (const Mark& mark : marks) {
    std::uint64_t& completed = progress_[mark.stream].completed;
    completed = std::max(completed, mark.position);
  }
  return {};
}

bool GateModel::is_complete(const Marks& marks) const {
  return std::all_of(marks.begin(), marks.end(), [&](Mark mark) {
    return std::max(progress_[mark.stream].completed, progress_[kWholeContext].completed) >= mark.position;
  });
}

void GateModel::report(const Outcome& outcome) {
  if (outcome) sink.push_back(*outcome);
}

void GateModel::poison(const Failure& cause) {
  if (!cause_) cause_ = cause;
}

void GateModel::complete_everything() { progress_[kWholeContext].completed = submitted_; }

}  // namespace misfire::model
