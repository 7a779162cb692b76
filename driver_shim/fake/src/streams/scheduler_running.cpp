// Running queued work: what goes next, and what happens when it has to wait.
#include "streams/scheduler.h"

#include <algorithm>

namespace misfire::fake {
namespace {

/// How long a query waits for a host call that it has set off.
constexpr std::chrono::milliseconds kHandOverPatience{250};
/// Work that is idle sleeps this much longer after each slice. So a short wait costs little, and a kernel's
/// default budget lasts about two minutes.
constexpr std::chrono::nanoseconds kIdleStep{500};
constexpr std::chrono::nanoseconds kLongestIdleSleep = std::chrono::milliseconds{10};
constexpr unsigned kMostSlicesGivenWay = 1 << 20;
/// What a slice that polls counts as, against a query's allowance.
constexpr unsigned kPollingCost = 16;

bool can_start(const Stream& stream) {
  return !stream.is_idle() && !stream.is_claimed &&
         std::ranges::all_of(stream.queue.front().after, &Point::reached);
}

DeviceFault injected_fault_of(const Operation& operation) {
  return {operation.fault, "a fault was injected into queued work", operation.actor};
}

/// Whether the work touches nothing that the program may have destroyed by now.
bool is_harmless(const Work& work) {
  bool harmless = true;
  for_each_part_of(work, [&](const Work& part) {
    const auto* launch = std::get_if<Launch>(&part);
    harmless &= !std::holds_alternative<HostCall>(part) && (launch == nullptr || !launch->stand_in);
    for (const Region* region : regions_of(part)) harmless &= region == nullptr || !region->is_pageable();
  });
  return harmless;
}

}  // namespace

/// Keeps other threads from a stream's first operation, which therefore stays where it is.
class Scheduler::Claim {
 public:
  Claim(Scheduler& scheduler, Stream& stream) noexcept : scheduler_{scheduler}, stream_{stream} {
    stream.is_claimed = true;
  }
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim() {
    stream_.is_claimed = false;
    if (is_done || stream_.queue.front().is_dropped) {
      stream_.queue.pop_front();
      scheduler_.settle(stream_);
    }
    if (has_turn_) {
      ++scheduler_.turns_ended_;
      scheduler_.host_calls_.note_slice_end();
      scheduler_.visible_work_.note_slice_end();
    }
    scheduler_.progress_.notify_all();
  }

  void take_turn(Lock& lock) {
    const std::uint64_t turn = scheduler_.turns_taken_++;
    scheduler_.progress_.wait(lock, [&] { return scheduler_.turns_ended_ == turn; });
    has_turn_ = true;
    scheduler_.host_calls_.note(Watcher::Slowdown::running);
    scheduler_.visible_work_.note(Watcher::Slowdown::running);
  }

  bool is_done = false;

 private:
  Scheduler& scheduler_;
  Stream& stream_;
  bool has_turn_ = false;
};

/// Chains of dependencies are as long as a program makes them, so this keeps its own stack.
bool Scheduler::advance(Lock& lock, Point goal, Demand demand, unsigned slices) {
  const bool blocks = demand == Demand::wait || demand == Demand::finish;
  const Attention attention = blocks                   ? Attention::awaited
                              : demand == Demand::poll ? Attention::incidental
                                                       : Attention::none;
  std::vector<Point> postponed;
  unsigned given_way = blocks ? 1 : kPollingCost;
  std::chrono::nanoseconds idle_sleep{};
  for (;;) {
    if (goal.reached()) {
      if (postponed.empty()) return true;
      goal = std::move(postponed.back());
      postponed.pop_back();
      continue;
    }

    Stream& stream = *goal.stream;
    if (stream.is_claimed) {
      if (!blocks) return false;
      progress_.wait(lock);
      continue;
    }

    Operation& next = stream.queue.front();
    const bool is_value_wait = waits_for_value(next.work);
    while (!next.after.empty() && next.after.back().reached()) next.after.pop_back();
    if (!next.after.empty()) {
      postponed.push_back(goal);
      goal = next.after.back();
    } else if (next.fault != CUDA_SUCCESS) {
      raise(injected_fault_of(next));
    } else if (next.slices_to_give != 0) {
      runner_.before_polling(next);
      give_way(lock, stream, std::exchange(next.slices_to_give, 0),
               std::max(attention, Attention::incidental));
    } else if (!blocks && std::holds_alternative<HostCall>(next.work)) {
      if (!hand_over(lock, {goal.stream, stream.completed + 1})) return false;
    } else if (const std::shared_ptr<Stream> rival = rival_of(stream)) {
      static_cast<void>(run_slice(lock, *rival, attention));
    } else if (std::holds_alternative<HostCall>(next.work)) {
      run_host_call(lock, stream);
    } else if (const Progress progress = run_slice(lock, stream, attention); progress != Progress::done) {
      const bool is_waiting = progress != Progress::paused;
      const bool have_others_moved =
          is_waiting && give_way(lock, stream, given_way, std::max(attention, Attention::incidental));
      const bool is_held_up = progress == Progress::idle && !have_others_moved;
      if (is_waiting) given_way = std::min(2 * given_way, kMostSlicesGivenWay);
      slices -= std::min(slices, is_waiting ? kPollingCost : 1);
      if (blocks ? is_held_up && is_value_wait && demand == Demand::finish : is_held_up || slices == 0)
        return !is_held_up;

      idle_sleep =
          is_held_up ? std::min(idle_sleep + kIdleStep, kLongestIdleSleep) : std::chrono::nanoseconds{};
      const Unlocked unlocked{lock};
      std::this_thread::sleep_for(idle_sleep);
    }
  }
}

void Scheduler::finish_harmlessly(Lock& lock) {
  // About a second's work, and far less for a kernel that waits.
  constexpr unsigned kMostSlices = 1024;
  unsigned slices = 0;
  for (bool has_moved = true; std::exchange(has_moved, false);) {
    for (const std::shared_ptr<Stream>& stream : std::vector{busy_}) {
      while (slices < kMostSlices && can_start(*stream) && is_harmless(stream->queue.front().work)) {
        if (const Operation& next = stream->queue.front(); next.fault != CUDA_SUCCESS)
          return raise(injected_fault_of(next));
        const bool is_launch = std::holds_alternative<Launch>(stream->queue.front().work);
        const Progress progress = run_slice(lock, *stream, Attention::awaited);
        slices += progress > Progress::paused                 ? kPollingCost
                  : is_launch || progress == Progress::paused ? 1
                                                              : 0;
        has_moved |= progress != Progress::idle;
        if (progress > Progress::paused) break;
      }
    }
  }
}

bool Scheduler::give_way(Lock& lock, const Stream& waiter, unsigned slices, Attention attention) {
  bool has_moved = false;
  for (const std::shared_ptr<Stream>& other : std::vector{busy_}) {
    for (unsigned left = slices; left > 0 && other.get() != &waiter && can_start(*other); --left) {
      const Operation& next = other->queue.front();
      if (next.fault != CUDA_SUCCESS) {
        raise(injected_fault_of(next));
      } else if (!std::holds_alternative<HostCall>(next.work)) {
        const Progress progress = run_slice(lock, *other, attention);
        if (progress == Progress::idle) break;
        if (progress == Progress::polling) left = 1;
      } else if (host_calls_.is_own_thread()) {
        run_host_call(lock, *other);
      } else if (!hand_over(lock, {other, other->completed + 1})) {
        break;
      }
      has_moved = true;
    }
  }
  return has_moved;
}

std::shared_ptr<Stream> Scheduler::rival_of(const Stream& stream) {
  if (!chance_) return nullptr;
  // The generator's first numbers follow its seed too closely to be used as they are.
  const std::uint64_t draw = (*chance_)() * 0x9e3779b97f4a7c15 >> 32;
  const std::shared_ptr<Stream>& other = busy_[draw % busy_.size()];
  if (other.get() == &stream || !can_start(*other)) return nullptr;
  const Operation& next = other->queue.front();
  return next.fault == CUDA_SUCCESS && !std::holds_alternative<HostCall>(next.work) ? other : nullptr;
}

/// A host call may block until the polling thread does something, so a query must not run it itself. Waiting
/// a little keeps the number of queries repeatable for all other host calls.
bool Scheduler::hand_over(Lock& lock, const Point& host_call) {
  if (!host_calls_.hurry(host_call)) return false;
  return progress_.wait_for(lock, kHandOverPatience, [&] { return host_call.reached(); });
}

Progress Scheduler::run_slice(Lock& lock, Stream& stream, Attention attention) {
  Claim claim{*this, stream};
  claim.take_turn(lock);
  Operation& operation = stream.queue.front();
  const InsideWork inside{shared_, InsideWork::Kind::device};
  // Work that throws is not tried again.
  claim.is_done = true;
  const Progress progress =
      operation.is_dropped ? Progress::done : runner_.run(lock, operation, attention, clock_);
  claim.is_done = progress == Progress::done || operation.is_dropped;
  return claim.is_done ? Progress::done : progress;
}

void Scheduler::run_host_call(Lock& lock, Stream& stream) {
  Claim claim{*this, stream};
  claim.is_done = true;
  const HostCall call = std::get<HostCall>(stream.queue.front().work);
  const CUresult status = fault_.code;
  // It may tell the program's other threads that the work before it is done.
  learn(status, stream.queue.front().stamp);
  bool threw = false;
  runner_.before_host_call();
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
  runner_.after_host_call();
  if (threw) raise({CUDA_ERROR_LAUNCH_FAILED, "a host function threw an exception"});
}

}  // namespace misfire::fake
