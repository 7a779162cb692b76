#include "api/green_streams.h"

#include "code/resources.h"

#include <algorithm>

namespace misfire::fake {

void adopt_stream(Context& context, Stream& stream, const hazards::Order& order) {
  stream.context = context.green ? context.green->primary : context.handle;
  if (!context.green) return;
  stream.green = context.handle;
  auto& streams = context.green->streams;
  if (streams.size() == streams.capacity()) {
    std::erase_if(streams, [&](const std::shared_ptr<Stream>& other) {
      return other.use_count() == 1 && (!other->hold || order.is_known(order.latest(other->hold->lane)));
    });
    streams.reserve(2 * streams.size());
  }
  streams.push_back(stream.shared_from_this());
}

std::vector<Point> green_frontier(const Green& green, const hazards::Order& order) {
  std::vector<Point> points;
  for (const auto& stream : green.streams) {
    if (stream->hold) points.push_back({stream, stream->submitted, order.latest(stream->hold->lane)});
  }
  return points;
}

CUresult wait_for_green(System& system, Lock& lock, const Green& green) {
  std::vector<Point> points = green_frontier(green, system.order);
  // As in any context, the stream that was given work last runs first.
  std::sort(points.begin(), points.end(),
            [](const Point& a, const Point& b) { return a.stream->last_ticket > b.stream->last_ticket; });
  for (Point& point : points) system.scheduler.wait(lock, std::move(point));
  return system.scheduler.fault().code;
}

unsigned multiprocessors_of(const System& system, const Stream& stream) {
  const Context* context = system.contexts.find(stream.green);
  return context != nullptr && context->green ? context->green->share.count : kMultiprocessors;
}

}  // namespace misfire::fake
