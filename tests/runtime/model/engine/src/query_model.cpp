#include "query_model.h"

namespace misfire::model {

Outcome QueryModel::ask(const Marks& marks) {
  Marks unfinished;
  for (const Mark& mark : marks) {
    if (gate_.is_complete({mark})) continue;
    add_mark(unfinished, {closed_.contains(mark.stream) ? kWholeContext : mark.stream, mark.position});
  }
  for (const Mark& mark : unfinished) {
    if (Outcome failed = ask_about(mark)) return failed;
  }
  return {};
}

void QueryModel::close(StreamId stream) {
  closed_.insert(stream);
  if (const auto marker = markers_.extract(stream)) events_.drop(marker.mapped());
}

Outcome QueryModel::ask_about(Mark mark) {
  if (gate_.is_complete({mark})) return {};
  if (Outcome failed = check_marker(mark.stream)) return failed;
  if (is_pending(mark.stream) || gate_.is_complete({mark})) return {};
  if (mark.stream == kWholeContext) {
    const Outcome failed = place_marker(kWholeContext);
    return failed ? failed : check_marker(kWholeContext);
  }
  if (Outcome failed = gate_.recoverable(Step::look_up)) return failed;
  const Outcome failed = gate_.await_stream(mark.stream, Step::query_stream);
  return failed || gate_.was_ready() ? failed : place_marker(mark.stream);
}

bool QueryModel::is_pending(StreamId stream) const {
  return markers_.contains(stream) && markers_.at(stream).recorded;
}

Outcome QueryModel::check_marker(StreamId stream) {
  if (!is_pending(stream)) return {};
  if (Outcome failed = events_.await(markers_[stream], Step::query_event)) return failed;
  if (gate_.was_ready()) {
    markers_[stream].recorded.reset();
    ++markers_seen_;
  }
  return {};
}

Outcome QueryModel::place_marker(StreamId stream) {
  if (!markers_.contains(stream)) {
    if (Outcome failed = events_.create({})) return failed;
  }
  return events_.record(markers_[stream], stream);
}

}  // namespace misfire::model
