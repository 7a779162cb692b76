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
  std::optional<Mark> recorded;
};

class EventModel {
 public:
  explicit EventModel(GateModel& gate) : gate_{gate} {}

  [[nodiscard]] Outcome create(const EventState& event);
  void drop(const EventState& event) { ++cached(event); }
  [[nodiscard]] Outcome record(EventState& event, StreamId stream);
  [[nodiscard]] Outcome await(const EventState& event, Step step);
  [[nodiscard]] Outcome follow(const EventState& event, StreamId stream);

  using Work = std::function<Outcome()>;
  [[nodiscard]] Outcome submit_stage(const Work& work);
  [[nodiscard]] Outcome run_stage(StreamId stream, Timing timing, const Work& work);

 private:
  std::size_t& cached(const EventState& event) { return cached_[event.timing == Timing::on ? 1 : 0]; }
  [[nodiscard]] Outcome time(StreamId stream, EventState& start, EventState& end, const Work& work);

  GateModel& gate_;
  std::array<std::size_t, 2> cached_{};
};

}  // namespace misfire::model
