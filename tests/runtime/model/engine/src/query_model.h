// The model of how the runtime asks the device what has finished.
#pragma once

#include <map>
#include <set>

#include "event_model.h"

namespace misfire::model {

class QueryModel {
 public:
  QueryModel(GateModel& gate, EventModel& events) : gate_{gate}, events_{events} {}

  /// Asks about each stream that has unfinished work among `marks`.
  [[nodiscard]] Outcome ask(const Marks& marks);
  /// The stream's last handle has gone, so from now on only the whole context answers for it.
  void close(StreamId stream);

  [[nodiscard]] std::size_t markers_seen() const { return markers_seen_; }

 private:
  [[nodiscard]] Outcome ask_about(Mark mark);
  [[nodiscard]] Outcome check_marker(StreamId stream);
  [[nodiscard]] Outcome place_marker(StreamId stream);
  [[nodiscard]] bool is_pending(StreamId stream) const;

  GateModel& gate_;
  EventModel& events_;
  /// Recorded while it is pending.
  std::map<StreamId, EventState> markers_;
  std::set<StreamId> closed_;
  std::size_t markers_seen_ = 0;
};

}  // namespace misfire::model
