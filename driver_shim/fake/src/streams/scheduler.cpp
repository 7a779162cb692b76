#include "streams/scheduler.h"

#include "code/module.h"
#include "streams/event.h"

#include <misfire/result_code.h>

#include <algorithm>

namespace misfire::fake {
namespace {

/// Two, so that a query followed by cuEventElapsedTime sees what it would on hardware.
constexpr unsigned kUnreadyPolls = 2;
/// What a later query runs, which doubles a few times, so that a program which sleeps between queries gets
/// on.
constexpr unsigned kSlicesInPoll = 16;
constexpr unsigned kMostDoublings = 4;

/// Keeps those of a legacy stream's followers that `stays`.
template <class Predicate>
void keep_followers(Stream& legacy, Predicate stays) noexcept {
  std::erase_if(legacy.followers, [&](const std::weak_ptr<Stream>& each) {
    const std::shared_ptr<Stream> follower = each.lock();
    return !follower || !(follower->is_follower = stays(*follower));
  });
}

/// A consumer is usually submitted after its producer, so this order shows when nothing links the two.
void sort_latest_first(std::vector<Point>& points) {
  std::sort(points.begin(), points.end(),
            [](const Point& a, const Point& b) { return a.stream->last_ticket > b.stream->last_ticket; });
}

void drop_idle_followers(Stream& legacy) noexcept {
  keep_followers(legacy, [](const Stream& follower) { return !follower.is_idle(); });
}

}  // namespace

void Scheduler::add_implicit_order(const Stream& stream, std::vector<Point>& points) const {
  for (const auto& [context, until] : holds_) {
    if ((context == stream.context || context == stream.green) && !until.reached()) points.push_back(until);
  }
  if (stream.legacy && !stream.legacy->is_idle()) points.push_back(stream.legacy->tail());
  for (const std::weak_ptr<Stream>& follower : stream.followers) {
    const std::shared_ptr<Stream> other = follower.lock();
    if (other && !other->is_idle()) points.push_back(other->tail());
  }
}

void Scheduler::hold(CUcontext context, Point until) {
  std::erase_if(holds_, [&](const auto& earlier) {
    return earlier.second.reached() && order_.is_known(earlier.second.stamp);
  });
  holds_.emplace_back(context, std::move(until));
}

bool Scheduler::is_clear(Stream& stream) const {
  if (!stream.is_idle()) return false;
  drop_idle_followers(stream);
  std::vector<Point> earlier;
  add_implicit_order(stream, earlier);
  return earlier.empty();
}

Point Scheduler::submit(Stream& stream, Operation operation) {
  if (busy_.empty()) order_.drop_known_late_edges();
  for (const Point& earlier : operation.after) order_.follow(lane_of(stream), earlier.stamp);
  operation.stamp = mark(stream);
  if (!std::holds_alternative<Marker>(operation.work)) {
    if (operation.actor == Actor::unknown) operation.actor = callers_.current(kernel_of(operation.work));
    if (!operation.is_awaited) runner_.before_queueing(operation);
  }
  operation.slices_to_give = polled_.note(operation.work);
  operation.reads_flag = operation.slices_to_give != 0;
  add_implicit_order(stream, operation.after);
  Point point{stream.shared_from_this(), stream.submitted + 1, operation.stamp};
  // Whatever can throw comes before the stream changes.
  if (busy_.size() == busy_.capacity()) busy_.reserve(2 * busy_.size() + 1);
  if (stream.legacy && !stream.is_follower) {
    std::vector<std::weak_ptr<Stream>>& followers = stream.legacy->followers;
    if (followers.size() == followers.capacity()) {
      drop_idle_followers(*stream.legacy);
      followers.reserve(2 * followers.size());
    }
    followers.push_back(point.stream);
    stream.is_follower = true;
  }
  const Operation& queued = stream.queue.emplace_back(std::move(operation));
  try {
    host_calls_.note(Watcher::Slowdown::queueing);
    visible_work_.note(Watcher::Slowdown::queueing);
    if (std::holds_alternative<HostCall>(queued.work)) {
      host_calls_.watch(point, queued.actor);
    } else if (!queued.is_awaited && may_show_to_host(queued.work, memory_)) {
      visible_work_.watch(point, queued.actor);
    }
  } catch (...) {
    stream.queue.pop_back();
    throw;
  }
  if (stream.is_idle()) {
    stream.busy_index = busy_.size();
    busy_.push_back(point.stream);
  }
  keep_followers(stream, [](const Stream& /*follower*/) { return false; });
  stream.submitted = point.sequence;
  stream.last_ticket = ++tickets_;
  return point;
}

std::vector<Point> Scheduler::frontier(Stream& stream) const {
  std::vector<Point> points;
  if (!stream.is_idle()) points.push_back(stream.tail());
  drop_idle_followers(stream);
  if (stream.is_legacy) add_implicit_order(stream, points);
  return points;
}

CUresult Scheduler::wait(Lock& lock, Point point) {
  const hazards::Stamp stamp = std::move(point.stamp);
  advance(lock, {std::move(point.stream), point.sequence}, Demand::wait);
  if (survivors_) advance(lock, survivors_->tail(), Demand::wait);
  return learn(fault_.code, stamp);
}

CUresult Scheduler::wait(Lock& lock, Stream& stream) {
  const std::shared_ptr<Stream> kept = stream.shared_from_this();
  return learn(wait_latest_first(lock, frontier(stream)), stream);
}

CUresult Scheduler::wait(Lock& lock, CUcontext context) {
  const CUresult code = wait_latest_first(lock, frontier(context));
  if (code == CUDA_SUCCESS)
    order_.learn_group(context != nullptr ? std::optional<std::uint64_t>{address_of(context)} : std::nullopt);
  return code;
}

CUresult Scheduler::wait_without_ordering(Lock& lock, CUcontext context) {
  std::vector<Point> points = frontier(context);
  for (Point& point : points) point.stamp = {};
  return wait_latest_first(lock, std::move(points));
}

void Scheduler::finish(Lock& lock) {
  std::vector<Point> points = frontier(nullptr);
  sort_latest_first(points);
  for (Point& point : points) advance(lock, std::move(point), Demand::finish);
  if (survivors_) advance(lock, survivors_->tail(), Demand::wait);
  if (busy_.empty() && fault_.code == CUDA_SUCCESS) order_.learn_group(std::nullopt);
}

std::vector<Point> Scheduler::frontier(CUcontext context) const {
  std::vector<Point> points;
  for (const auto& stream : busy_) {
    if (context == nullptr || stream->context == context) points.push_back(stream->tail());
  }
  return points;
}

CUresult Scheduler::wait_latest_first(Lock& lock, std::vector<Point> points) {
  sort_latest_first(points);
  for (Point& point : points) wait(lock, std::move(point));
  return fault_.code;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the caller's point may go while the lock is released
CUresult Scheduler::poll(Lock& lock, Point point) {
  if (point.reached() || fault_.code != CUDA_SUCCESS) return learn(fault_.code, point.stamp);
  Stream& stream = *point.stream;
  // Counted from the back, since the operations behind a dropped one have gone.
  const std::size_t behind =
      std::min<std::size_t>(stream.submitted - point.sequence, stream.queue.size() - 1);
  unsigned& polls = stream.queue[stream.queue.size() - 1 - behind].polls;
  const unsigned earlier = std::exchange(polls, std::min(polls + 1, kUnreadyPolls + kMostDoublings));
  if (earlier >= kUnreadyPolls)
    advance(lock, point, Demand::poll, kSlicesInPoll << (earlier - kUnreadyPolls));
  return point.reached() || fault_.code != CUDA_SUCCESS ? learn(fault_.code, point.stamp)
                                                        : CUDA_ERROR_NOT_READY;
}

CUresult Scheduler::poll(Lock& lock, Stream& stream) {
  const std::shared_ptr<Stream> kept = stream.shared_from_this();
  bool ready = true;
  for (Point& point : frontier(stream)) ready &= poll(lock, std::move(point)) == CUDA_SUCCESS;
  return ready || fault_.code != CUDA_SUCCESS ? learn(fault_.code, stream) : CUDA_ERROR_NOT_READY;
}

/// Counts all that has left the queue as complete. The caller keeps the stream alive.
void Scheduler::settle(Stream& stream) noexcept {
  if (stream.is_idle() || stream.is_claimed) return;
  stream.completed = stream.submitted - stream.queue.size();
  if (!stream.is_idle()) return;
  busy_.back()->busy_index = stream.busy_index;
  std::swap(busy_[stream.busy_index], busy_.back());
  busy_.pop_back();
}

void Scheduler::raise(DeviceFault fault) {
  if (fault_.code != CUDA_SUCCESS || fault.code == CUDA_SUCCESS) return;
  fault_ = std::move(fault);
  std::vector<HostCall> callbacks;
  for (const auto& stream : busy_) {
    for (const Operation& operation : stream->queue) {
      const auto* call = std::get_if<HostCall>(&operation.work);
      const bool is_running = stream->is_claimed && &operation == &stream->queue.front();
      if (call != nullptr && call->callback != nullptr && !is_running) callbacks.push_back(*call);
    }
  }
  abandon();
  if (!callbacks.empty()) survivors_ = std::make_shared<Stream>();
  for (const HostCall& callback : callbacks) submit(*survivors_, {callback});
  outbox_.say("the device faulted with " + describe(fault_.code) + ": " + fault_.message);
}

void Scheduler::stop(Lock& lock) {
  abandon();
  visible_work_.stop(lock);
  host_calls_.stop(lock);
}

void Scheduler::suspend_watchers(Lock& lock) {
  visible_work_.suspend(lock);
  host_calls_.suspend(lock);
}

void Scheduler::resume_watchers() {
  visible_work_.resume();
  host_calls_.resume();
}

void Scheduler::abandon() noexcept {
  // From the back, since settling a stream moves the last one into its place.
  for (std::size_t index = busy_.size(); index-- > 0;) {
    const std::shared_ptr<Stream> stream = busy_[index];
    for (const Operation& operation : stream->queue) complete_for_other_processes(operation.work);
    while (stream->queue.size() > (stream->is_claimed ? 1U : 0U)) stream->queue.pop_back();
    if (stream->is_claimed) stream->queue.front().is_dropped = true;
    settle(*stream);
  }
  progress_.notify_all();
}

bool Scheduler::has_work(CUcontext context) const {
  return std::any_of(busy_.begin(), busy_.end(),
                     [&](const auto& stream) { return stream->context == context; });
}

bool Scheduler::is_in_use(Range range) const {
  return find_queued({}, [&](const Work& work) { return refers_to(work, range, memory_); }) != nullptr;
}

const Operation* Scheduler::find_queued(const hazards::Stamp& stamp,
                                        const std::function<bool(const Work&)>& matches) const {
  for (const auto& stream : busy_) {
    for (auto operation = stream->queue.rbegin();
         operation != stream->queue.rend() && !stamp.covers(operation->stamp); ++operation) {
      if (matches(operation->work)) return &*operation;
    }
  }
  return nullptr;
}

std::vector<std::uint64_t> Scheduler::busy_objects() const {
  std::vector<std::uint64_t> objects;
  for (const auto& stream : busy_) {
    objects.push_back(address_of(stream->handle));
    for (const Operation& operation : stream->queue) {
      for_each_part_of(operation.work, [&](const Work& work) {
        for (const CUdeviceptr start : allocations_of(work, memory_)) objects.push_back(start);
        if (const auto* launch = std::get_if<Launch>(&work))
          objects.push_back(address_of(launch->function->module));
        const auto* marker = std::get_if<Marker>(&work);
        if (marker != nullptr && marker->event) objects.push_back(address_of(marker->event->handle));
      });
    }
  }
  std::sort(objects.begin(), objects.end());
  objects.erase(std::unique(objects.begin(), objects.end()), objects.end());
  return objects;
}

std::size_t Scheduler::queued() const noexcept {
  std::size_t total = 0;
  for (const auto& stream : busy_) total += stream->submitted - stream->completed;
  return total;
}

}  // namespace misfire::fake
