#include <rapidcheck.h>

#include <latch>

#include "call_log.h"
#include "runtime/fixture.h"

namespace misfire::test {
namespace {

constexpr std::size_t kThreads = 4;
constexpr std::size_t kStepsEach = 6;

/// One thread's view of a context and a small pool that all threads share.
struct Player {
  /// Takes a buffer and queues a fill on it. Unless its stream orders the two, no earlier work may be on it.
  PooledBuffer fill_new(Result<PooledBuffer> taken, bool must_be_idle) const {
    PooledBuffer buffer = must(std::move(taken));
    if (must_be_idle && fake.is_in_use(buffer.span().address(), kSize)) ++handed_out_too_soon;
    must(stream.fill(buffer.span(), std::byte{1}));
    return buffer;
  }

  void under_a_hold() const {
    const ReuseGuard guard = must(pool.hold());
    fill_new(pool.take(kSize), true);
  }

  void queued_on_the_stream() const {
    const auto work = [&](std::span<const PooledBuffer>) {
      return fill_new(pool.take(kSize), true), ExecutionCounters{};
    };
    must(must(QueuedExecution::submit(pool, stream, {}, work)).finish());
  }

  void bound_to_the_stream() const { fill_new(pool.take(kSize, stream), false); }
  void handed_to_a_brief_stream() const {
    PooledBuffer buffer = fill_new(pool.take(kSize, stream), false);
    must(buffer.hand_over(stream, must(Stream::create(pool.context()))));
  }
  void through_a_borrowed_handle() const {
    fill_new(pool.take(kSize, must(Stream::borrow(pool.context(), stream.handle()))), true);
  }
  void poll() const { must(stream.is_idle()); }
  void wait() const { must(stream.synchronize()); }
  void trim() const { must(pool.trim()); }

  const FakeDriver& fake;
  const Pool& pool;
  const Stream stream;
  std::atomic<int>& handed_out_too_soon;
};

constexpr void (Player::*kSteps[])() const = {&Player::under_a_hold,
                                              &Player::queued_on_the_stream,
                                              &Player::bound_to_the_stream,
                                              &Player::handed_to_a_brief_stream,
                                              &Player::through_a_borrowed_handle,
                                              &Player::poll,
                                              &Player::wait,
                                              &Player::trim};

void play(const Player& player, std::span<const std::size_t> steps) {
  for (const std::size_t step : steps) {
    try {
      (player.*kSteps[step])();
    } catch (const ErrorException&) {
      // An injected fault. The log and the fake show whether it was handled.
    }
  }
}

std::size_t any_below(std::size_t limit) {
  return *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, limit));
}

/// Runs generated steps on several threads while some of `calls` fail, and gives the number of faults.
std::size_t contend_while_failing(const std::string& calls, bool may_poison) {
  std::vector<std::size_t> steps(kThreads * kStepsEach);
  for (std::size_t& step : steps) step = any_below(std::size(kSteps));
  const std::string plan = calls + ":error=unknown:when=" + std::to_string(1 + any_below(8)) + "+" +
                           std::to_string(1 + any_below(8));
  Testbed bed{plan};
  bed.allow_unfired_rules();
  const CallLog log{bed.driver()};
  const Context context = must(Context::create(log.driver(), {.on_destructor_error = [](const Error&) {}}));
  std::atomic<int> handed_out_too_soon = 0;
  {
    const Pool pool = must(Pool::create(context, {.max_idle_buffers = 2}));
    std::vector<Player> players;
    while (players.size() < kThreads)
      players.push_back({bed.fake(), pool, must(Stream::create(context)), handed_out_too_soon});
    std::latch start{kThreads};
    std::vector<std::jthread> threads;
    threads.reserve(kThreads);
    for (std::size_t index = 0; index < kThreads; ++index) {
      threads.emplace_back([&, index] {
        start.arrive_and_wait();
        play(players[index], std::span{steps}.subspan(index * kStepsEach, kStepsEach));
      });
    }
    threads.clear();
    RC_ASSERT(pool.stats().holds == context.quarantine().totals().holds);
  }
  RC_ASSERT(log.first_violation() == std::string{});
  RC_ASSERT(handed_out_too_soon.load() == 0);
  RC_ASSERT(bed.findings().empty());
  RC_ASSERT(bed.fake().counts().allocations == context.quarantine().totals().buffers);
  RC_ASSERT(may_poison || !context.is_poisoned());
  RC_ASSERT(context.is_poisoned() || context.quarantine().totals() == QuarantineTotals{});
  return bed.injections().size();
}

void expect_sound_contention(const std::string& calls, bool may_poison) {
  MISFIRE_FAKE_ONLY("only it knows which memory is in use");
  std::size_t faults = 0;
  EXPECT_TRUE(rc::check([&] { faults += contend_while_failing(calls, may_poison); }));
  EXPECT_GT(faults, 0U);
}

TEST(Contention, RecoverableFailuresAreWaitedForAndLoseNothing) {
  expect_sound_contention(
      "cuMemsetD8Async,cuEventRecord,cuEventSynchronize,cuStreamSynchronize,cuStreamQuery", false);
}

TEST(Contention, FailedWaitsRecycleNothingThatIsInUse) {
  expect_sound_contention("cuMemsetD8Async,cuEventRecord,cuCtxSynchronize", true);
}

TEST(Contention, StatefulFailuresLeaveEveryBufferFreedOrQuarantined) {
  expect_sound_contention("cuMemAlloc,cuMemFree,cuEventCreate,cuMemsetD8Async", true);
}

TEST(Contention, APoolEndsOnceWhicheverThreadLetsGoOfItLast) {
  const Testbed bed{"", chosen_back_end()};
  const Context context = must(Context::create(bed.driver()));
  const Stream stream = must(Stream::create(context));
  constexpr std::size_t kRounds = 20;
  for (std::size_t round = 0; round < kRounds; ++round) {
    std::latch start{kThreads + 1};
    std::vector<std::jthread> threads;
    const Pool pool = must(Pool::create(context));
    while (threads.size() < kThreads) {
      threads.emplace_back([&start, taken = must(pool.take_zeroed(kSize, stream))]() mutable {
        const PooledBuffer buffer = std::move(taken);
        start.arrive_and_wait();
      });
    }
    start.arrive_and_wait();
  }
  EXPECT_EQ(bed.count(Entry::cuMemFree), kRounds * kThreads);
  EXPECT_THAT(bed, HasNoFindings());
}

TEST(Contention, BorrowersComeAndGoOnOnePrimaryContext) {
  const Testbed bed{"", chosen_back_end()};
  std::vector<std::jthread> threads(kThreads);
  for (std::jthread& thread : threads) {
    thread = std::jthread{[&] {
      for (std::size_t round = 0; round < kStepsEach; ++round) {
        EXPECT_THAT(must(Context::borrow_primary(bed.driver())).synchronize(), Succeeds());
      }
    }};
  }
  threads.clear();
  EXPECT_EQ(bed.count(Entry::cuDevicePrimaryCtxRetain), bed.count(Entry::cuDevicePrimaryCtxRelease));
}

}  // namespace
}  // namespace misfire::test
