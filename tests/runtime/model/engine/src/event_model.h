// The model of events and of the stages that are built on them.
#pragma once

#include <misfire/runtime/event.h>

#include <array>
#include <functional>

#include "gate_model.h"

namespace misfire::model {

struct EventState {
  Timing timing = Timing::off;
  /// Empty unless its latest record succeeded.
  std::optional<Marks> recorded;
};

class EventModel {
 public:
  /// A borrowed context's cache does not use the host memory that scenarios refuse.
  EventModel(GateModel& gate, bool is_borrowed) : gate_{gate}, is_borrowed_{is_borrowed} {}

  [[nodiscard]] Outcome create(const EventState& event);
  void drop(const EventState& event) { ++cached(event); }
  [[nodiscard]] Outcome record(EventState& event, StreamId stream);
  [[nodiscard]] Outcome await(const EventState& event, Step step);
  [[nodiscard]] Outcome follow(const EventState& event, StreamId stream);

  [[nodiscard]] std::size_t idle() const { return cached_[0] + cached_[1]; }

  /// Empty if the runtime did not run the work, for which the model then needs a reason.
  using Work = std::function<Outcome()>;
  [[nodiscard]] Outcome submit_stage(const Work& work);
  [[nodiscard]] Outcome run_stage(StreamId stream, Timing timing, const Work& work);

 private:
  std::size_t& cached(const EventState& event) { return cached_[event.timing == Timing::on ? 1 : 0]; }
  [[nodiscard]] Outcome time(StreamId stream, EventState& start, EventState& end, const Work& work);

  GateModel& gate_;
  bool is_borrowed_;
  std::array<std::size_t, 2> cached_{};
};

}  // namespace misfire::model
