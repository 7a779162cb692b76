#include "streams/scheduler.h"

#include "code/module.h"
#include "streams/event.h"

#include <misfire/result_code.h>

#include <algorithm>

namespace misfire::fake {
namespace {

/// Two, so that a query followed by cuEventElapsedTime sees what it would on hardware.
constexpr unsigned kUnreadyPolls = 2;

/// How long a query waits for a host call that it has set off.
constexpr std::chrono::milliseconds kHandOverPatience{250};

}  // namespace

void Scheduler::add_implicit_order(const Stream& stream, std::vector<Point>& points) const {
  for (const auto& [context, until] : holds_) {
    if (context == stream.context && !until.reached()) points.push_back(until);
  }
  if (stream.legacy && !stream.legacy->is_idle()) points.push_back(stream.legacy->tail());
  if (!stream.is_legacy) return;
  for (const auto& other : busy_) {
    if (other->legacy.get() == &stream) points.push_back(other->tail());
  }
}

void Scheduler::hold(CUcontext context, Point until) {
  std::erase_if(holds_, [&](const auto& earlier) {
    return earlier.second.reached() && order_.is_known(earlier.second.stamp);
  });
  holds_.emplace_back(context, std::move(until));
}

bool Scheduler::is_clear(const Stream& stream) const {
  if (!stream.is_idle()) return false;
  std::vector<Point> earlier;
  add_implicit_order(stream, earlier);
  return earlier.empty();
}

Point Scheduler::submit(Stream& stream, Operation operation) {
  for (const Point& earlier : operation.after) order_.follow(lane_of(stream), earlier.stamp);
  operation.stamp = mark(stream);
  if (!std::holds_alternative<Marker>(operation.work)) {
    if (operation.actor == Actor::unknown) operation.actor = callers_.current(kernel_of(operation.work));
    if (!operation.is_awaited) runner_.before_queueing(operation);
  }
  add_implicit_order(stream, operation.after);
  Point point{stream.shared_from_this(), stream.submitted + 1, operation.stamp};
  // Whatever can throw comes before the stream changes.
  if (busy_.size() == busy_.capacity()) busy_.reserve(2 * busy_.size() + 1);
  const bool is_host_call = std::holds_alternative<HostCall>(operation.work);
  stream.queue.push_back(std::move(operation));
  try {
    if (is_host_call) watcher_.watch(point);
  } catch (...) {
    stream.queue.pop_back();
    throw;
  }
  if (stream.is_idle()) {
    stream.busy_index = busy_.size();
    busy_.push_back(point.stream);
  }
  stream.submitted = point.sequence;
  stream.last_ticket = ++tickets_;
  return point;
}

std::vector<Point> Scheduler::frontier(Stream& stream) const {
  std::vector<Point> points;
  if (!stream.is_idle()) points.push_back(stream.tail());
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

std::vector<Point> Scheduler::frontier(CUcontext context) const {
  std::vector<Point> points;
  for (const auto& stream : busy_) {
    if (context == nullptr || stream->context == context) points.push_back(stream->tail());
  }
  return points;
}

/// A consumer is usually submitted after its producer, so this order shows when nothing links the two.
CUresult Scheduler::wait_latest_first(Lock& lock, std::vector<Point> points) {
  std::sort(points.begin(), points.end(),
            [](const Point& a, const Point& b) { return a.stream->last_ticket > b.stream->last_ticket; });
  for (Point& point : points) wait(lock, std::move(point));
  return fault_.code;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the caller's point may go while the lock is released
CUresult Scheduler::poll(Lock& lock, Point point) {
  if (point.reached()) return learn(fault_.code, point.stamp);
  Stream& stream = *point.stream;
  if (point.sequence > stream.started()) {
    unsigned& polls = stream.queue[point.sequence - stream.started() - 1].polls;
    if (polls < kUnreadyPolls) {
      ++polls;
    } else {
      advance(lock, point, Demand::poll);
    }
  }
  return point.reached() || fault_.code != CUDA_SUCCESS ? learn(fault_.code, point.stamp)
                                                        : CUDA_ERROR_NOT_READY;
}

CUresult Scheduler::poll(Lock& lock, Stream& stream) {
  const std::shared_ptr<Stream> kept = stream.shared_from_this();
  bool ready = true;
  for (Point& point : frontier(stream)) ready &= poll(lock, std::move(point)) == CUDA_SUCCESS;
  return ready || fault_.code != CUDA_SUCCESS ? learn(fault_.code, stream) : CUDA_ERROR_NOT_READY;
}

/// Chains of dependencies are as long as a program makes them, so this keeps its own stack.
void Scheduler::advance(Lock& lock, Point goal, Demand demand) {
  std::vector<Point> postponed;
  for (;;) {
    if (goal.reached()) {
      if (postponed.empty()) return;
      goal = std::move(postponed.back());
      postponed.pop_back();
      continue;
    }
    Stream& stream = *goal.stream;
    if (stream.in_host_call) {
      if (demand == Demand::poll) return;
      progress_.wait(lock);
      continue;
    }
    Operation& next = stream.queue.front();
    while (!next.after.empty() && next.after.back().reached()) next.after.pop_back();
    if (!next.after.empty()) {
      postponed.push_back(goal);
      goal = next.after.back();
    } else if (next.fault != CUDA_SUCCESS) {
      raise({next.fault, "a fault was injected into queued work"});
    } else if (demand == Demand::poll && std::holds_alternative<HostCall>(next.work)) {
      if (!hand_over(lock, {goal.stream, stream.completed + 1})) return;
    } else {
      const std::shared_ptr<Stream> rival = rival_of(stream);
      run_next(lock, rival ? *rival : stream);
    }
  }
}

std::shared_ptr<Stream> Scheduler::rival_of(const Stream& stream) {
  if (!chance_) return nullptr;
  // The generator's first numbers follow its seed too closely to be used as they are.
  const std::uint64_t draw = (*chance_)() * 0x9e3779b97f4a7c15 >> 32;
  const std::shared_ptr<Stream>& other = busy_[draw % busy_.size()];
  if (other.get() == &stream || other->in_host_call) return nullptr;
  const Operation& next = other->queue.front();
  const bool can_run = next.fault == CUDA_SUCCESS && !std::holds_alternative<HostCall>(next.work) &&
                       std::ranges::all_of(next.after, &Point::reached);
  return can_run ? other : nullptr;
}

/// A host call may block until the polling thread does something, so a query must not run it itself. Waiting
/// a little keeps the number of queries repeatable for all other host calls.
bool Scheduler::hand_over(Lock& lock, const Point& host_call) {
  if (!watcher_.hurry(host_call)) return false;
  return progress_.wait_for(lock, kHandOverPatience, [&] { return host_call.reached(); });
}

void Scheduler::run_next(Lock& lock, Stream& stream) {
  const Operation operation = std::move(stream.queue.front());
  stream.queue.pop_front();
  if (const auto* call = std::get_if<HostCall>(&operation.work)) {
    // It may tell the program's other threads that the work before it is done.
    learn(fault_.code, operation.stamp);
    run_host_call(lock, stream, *call);
  } else {
    const InsideWork inside{shared_, InsideWork::Kind::device};
    runner_.run(operation, clock_);
  }
  settle(stream);
}

void Scheduler::run_host_call(Lock& lock, Stream& stream, const HostCall& call) {
  const CUresult status = fault_.code;
  bool threw = false;
  runner_.before_host_call();
  stream.in_host_call = true;
  try {
    const Unlocked unlocked{lock};
    const InsideWork inside{shared_, InsideWork::Kind::host_function};
    if (call.callback != nullptr) {
      call.callback(call.stream, status, call.data);
    } else {
      call.function(call.data);
    }
  } catch (...) {
    threw = true;
  }
  stream.in_host_call = false;
  runner_.after_host_call();
  progress_.notify_all();
  watcher_.wake();
  if (threw) raise({CUDA_ERROR_LAUNCH_FAILED, "a host function threw an exception"});
}

/// Counts all that has left the queue as complete. The caller keeps the stream alive.
void Scheduler::settle(Stream& stream) noexcept {
  if (stream.is_idle() || stream.in_host_call) return;
  stream.completed = stream.started();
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
      if (call != nullptr && call->callback != nullptr) callbacks.push_back(*call);
    }
  }
  abandon();
  if (!callbacks.empty()) survivors_ = std::make_shared<Stream>();
  for (const HostCall& callback : callbacks) submit(*survivors_, {callback});
  outbox_.say("the device faulted with " + describe(fault_.code) + ": " + fault_.message);
}

void Scheduler::stop(Lock& lock) {
  abandon();
  watcher_.stop(lock);
}

void Scheduler::abandon() noexcept {
  // From the back, since settling a stream moves the last one into its place.
  for (std::size_t index = busy_.size(); index-- > 0;) {
    const std::shared_ptr<Stream> stream = busy_[index];
    stream->queue.clear();
    settle(*stream);
  }
  progress_.notify_all();
  watcher_.wake();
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
  for (const auto& [address, allocation] : memory_.allocations()) {
    if (is_in_use(allocation->range)) objects.push_back(address);
  }
  for (const auto& stream : busy_) {
    objects.push_back(address_of(stream->handle));
    for (const Operation& operation : stream->queue) {
      if (const auto* launch = std::get_if<Launch>(&operation.work))
        objects.push_back(address_of(launch->function->module));
      const auto* marker = std::get_if<Marker>(&operation.work);
      if (marker != nullptr && marker->event) objects.push_back(address_of(marker->event->handle));
    }
  }
  return objects;
}

std::size_t Scheduler::queued() const noexcept {
  std::size_t total = 0;
  for (const auto& stream : busy_) total += stream->submitted - stream->completed;
  return total;
}

}  // namespace misfire::fake
