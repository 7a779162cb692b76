// The order that a program can rely on, which the scheduler keeps apart from the order in which it runs
// things.
#include "streams/scheduler.h"

namespace misfire::fake {

hazards::Lane Scheduler::lane_of(Stream& stream) {
  if (!stream.hold) {
    const auto legacy = stream.legacy ? std::optional{lane_of(*stream.legacy)} : std::nullopt;
    stream.hold.emplace(order_, order_.open(address_of(stream.context), legacy));
  }
  return stream.hold->lane;
}

hazards::Stamp Scheduler::mark(Stream& stream, const hazards::Stamp& after) {
  const hazards::Lane lane = lane_of(stream);
  order_.follow(lane, after);
  for (const auto& [context, until] : holds_) {
    if (context == stream.context || context == stream.green) order_.follow(lane, until.stamp);
  }
  return order_.submit(lane);
}

void Scheduler::follow_context(Stream& stream) {
  order_.follow_group(lane_of(stream), address_of(stream.context));
}

CUresult Scheduler::learn(CUresult code, const hazards::Stamp& finished) {
  if (code == CUDA_SUCCESS) order_.learn(finished);
  return code;
}

CUresult Scheduler::learn(CUresult code, Stream& stream) {
  if (code == CUDA_SUCCESS && stream.hold) order_.learn_lane(stream.hold->lane);
  return code;
}

}  // namespace misfire::fake
