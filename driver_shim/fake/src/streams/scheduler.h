// Orders queued work, and runs it as late as the rules allow.
#pragma once

#include "base/outbox.h"
#include "streams/polled_words.h"
#include "streams/watcher.h"
#include "streams/work_runner.h"

#include <condition_variable>
#include <functional>
#include <random>

namespace misfire::fake {

/// A member that takes the `Lock` releases it while a kernel or a host call runs. Those that return a code
/// return the device's fault, if it has one by then.
class Scheduler {
 public:
  Scheduler(SharedState& shared, Callers& callers, Outbox& outbox, hazards::Order& order,
            const Memory& memory, WorkRunner& runner) noexcept
      : shared_{shared}, callers_{callers}, outbox_{outbox}, order_{order}, memory_{memory}, runner_{runner} {
    if (const std::uint64_t seed = shared.options.seed; seed != 0)
      chance_.emplace(static_cast<std::uint32_t>(seed ^ seed >> 32));
  }

  /// Queues the operation behind its stream's work, and behind what the legacy stream's rules add.
  Point submit(Stream& stream, Operation operation);

  /// Takes the place in the order that an operation would, when there is nothing to do or to wait for.
  hazards::Stamp mark(Stream& stream, const hazards::Stamp& after = {});
  /// Puts what is next submitted to the stream after all that its context has finished.
  void follow_context(Stream& stream);

  /// Puts all that is submitted to the context from now on after the point.
  void hold(CUcontext context, Point until);
  /// The ends of a context's unfinished work. A null context stands for all.
  [[nodiscard]] std::vector<Point> frontier(CUcontext context) const;

  /// Whether an operation submitted now would have nothing before it.
  [[nodiscard]] bool is_clear(Stream& stream) const;

  /// Each runs only what it has to. A null context stands for all.
  CUresult wait(Lock& lock, Point point);
  CUresult wait(Lock& lock, Stream& stream);
  CUresult wait(Lock& lock, CUcontext context);

  /// As a wait for the context that the driver does not promise, and that therefore orders nothing.
  CUresult wait_without_ordering(Lock& lock, CUcontext context);

  /// As a wait for all, but it leaves the streams that wait for a value which nothing queued will write.
  void finish(Lock& lock);

  /// For a program that is over, which must still end: runs a limited amount of work, and none that would run
  /// the program's code, use its pageable memory or wait.
  void finish_harmlessly(Lock& lock);

  /// CUDA_ERROR_NOT_READY for the first few queries of some work. Each of the rest runs some of it.
  [[nodiscard]] CUresult poll(Lock& lock, Point point);
  [[nodiscard]] CUresult poll(Lock& lock, Stream& stream);

  /// Keeps the first fault, and drops all queued work but stream callbacks.
  void raise(DeviceFault fault);
  [[nodiscard]] const DeviceFault& fault() const noexcept { return fault_; }
  void note_fault_met() noexcept { fault_.unmet = hazards::Actor::unknown; }
  /// Also drops all queued work.
  void forget_fault() noexcept {
    abandon();
    fault_ = {};
  }

  /// Drops all queued work, and ends the watchers' threads.
  void stop(Lock& lock);
  /// As `Watcher::suspend` and `resume`.
  void suspend_watchers(Lock& lock);
  void resume_watchers();

  /// Nanoseconds on the virtual clock, which only work moves.
  [[nodiscard]] std::uint64_t now() const noexcept { return clock_; }

  [[nodiscard]] bool has_work(CUcontext context) const;
  [[nodiscard]] bool is_in_use(Range range) const;
  /// A queued operation that does not come before the stamp, and whose work matches; or null.
  [[nodiscard]] const Operation* find_queued(const hazards::Stamp& stamp,
                                             const std::function<bool(const Work&)>& matches) const;
  /// As `Hooks::busy_objects`.
  [[nodiscard]] std::vector<std::uint64_t> busy_objects() const;
  [[nodiscard]] std::size_t queued() const noexcept;

 private:
  /// The first two block until their goal is reached, and the others do a limited amount of work.
  enum class Demand { wait, finish, poll, grace_over };
  class Claim;

  [[nodiscard]] hazards::Lane lane_of(Stream& stream);
  /// Each gives the code, and takes success for the host's knowledge that the work is done.
  CUresult learn(CUresult code, const hazards::Stamp& finished);
  CUresult learn(CUresult code, Stream& stream);
  /// With a seed, sometimes picks another stream whose next operation could run as well.
  [[nodiscard]] std::shared_ptr<Stream> rival_of(const Stream& stream);

  /// What `hold` and the legacy stream's rules put first.
  void add_implicit_order(const Stream& stream, std::vector<Point>& points) const;
  /// What a wait for the stream covers.
  [[nodiscard]] std::vector<Point> frontier(Stream& stream) const;
  CUresult wait_latest_first(Lock& lock, std::vector<Point> points);
  /// False if it stops short because the work is held up. `slices` limits a demand that does not block.
  bool advance(Lock& lock, Point goal, Demand demand, unsigned slices = 0);
  /// Lets each other stream have that many slices, since one of them may be what the waiter waits for. False
  /// if none could use any.
  bool give_way(Lock& lock, const Stream& waiter, unsigned slices, Attention attention);
  [[nodiscard]] Progress run_slice(Lock& lock, Stream& stream, Attention attention);
  void run_host_call(Lock& lock, Stream& stream);
  [[nodiscard]] bool hand_over(Lock& lock, const Point& host_call);
  /// Drops all queued work.
  void abandon() noexcept;
  void settle(Stream& stream) noexcept;

  SharedState& shared_;
  Callers& callers_;
  Outbox& outbox_;
  hazards::Order& order_;
  const Memory& memory_;
  WorkRunner& runner_;
  // A host function may block until a kernel has run, so the two need a thread each.
  Watcher host_calls_{shared_, shared_.options.host_function_grace,
                      [this](Lock& lock, const Point& host_call) {
                        wait(lock, host_call);
                        outbox_.deliver(lock);
                        return true;
                      }};
  Watcher visible_work_{shared_, shared_.options.work_grace, [this](Lock& lock, const Point& point) {
                          const bool has_moved = advance(lock, point, Demand::grace_over, 1);
                          outbox_.deliver(lock);
                          return has_moved;
                        }};
  /// The streams that have unfinished work.
  std::vector<std::shared_ptr<Stream>> busy_;
  std::vector<std::pair<CUcontext, Point>> holds_;
  /// Holds the stream callbacks that outlived a fault.
  std::shared_ptr<Stream> survivors_;
  std::condition_variable progress_;
  /// The device runs one slice at a time, and threads take turns at it.
  std::uint64_t turns_taken_ = 0;
  std::uint64_t turns_ended_ = 0;
  std::uint64_t tickets_ = 0;
  std::uint64_t clock_ = 0;
  PolledWords polled_;
  DeviceFault fault_;
  std::optional<std::minstd_rand> chance_;
};

}  // namespace misfire::fake
