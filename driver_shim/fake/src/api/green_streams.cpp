#include "api/green_streams.h"

#include "code/resources.h"
#include "streams/event.h"

#include <algorithm>

namespace misfire::fake {
namespace {

/// The latest point of each of its streams.
std::vector<Point> green_frontier(const Green& green, const hazards::Order& order) {
  std::vector<Point> points;
  for (const auto& stream : green.streams) {
    if (stream->hold) points.push_back({stream, stream->submitted, order.latest(stream->hold->lane)});
  }
  return points;
}

}  // namespace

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

bool is_abandoned(const System& system, CUstream handle) {
  return std::ranges::any_of(system.devices,
                             [&](const Device& device) { return device.abandoned_streams.contains(handle); });
}

CUresult record_after_green(Request& request, Context& context, Event& event) {
  System& system = request.system;
  if (!context.event_stream) {
    context.event_stream = std::make_shared<Stream>();
    adopt_stream(context, *context.event_stream, system.order);
  }
  std::vector<Point> earlier = green_frontier(*context.green, system.order);
  const bool is_idle =
      std::ranges::all_of(earlier, &Point::reached) && system.scheduler.is_clear(*context.event_stream);
  const Point point = request.enqueue(
      *context.event_stream, Marker{event.shared_from_this(), event.recordings + 1}, std::move(earlier));
  event.record(point);
  // The host learns nothing from a point that has no stamp.
  return is_idle ? system.scheduler.wait(request.lock, Point{point.stream, point.sequence}) : CUDA_SUCCESS;
}

CUresult wait_for_green(System& system, Lock& lock, const Green& green) {
  std::vector<Point> points = green_frontier(green, system.order);
  // As in any context, the stream that was given work last runs first.
  std::sort(points.begin(), points.end(),
            [](const Point& a, const Point& b) { return a.stream->last_ticket > b.stream->last_ticket; });
  for (Point& point : points) system.scheduler.wait(lock, std::move(point));
  return system.scheduler.fault().code;
}

unsigned multiprocessors_of(const System& system, CUcontext handle) {
  const Context* context = system.contexts.find(handle);
  return context != nullptr && context->green ? context->green->share.count : kMultiprocessors;
}

}  // namespace misfire::fake
