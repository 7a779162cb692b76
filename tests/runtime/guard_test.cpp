#include "fixture.h"

namespace misfire::test {
namespace {

/// What happens around the end of a guard that defers one buffer.
enum class Mishap { none, no_host_memory, wait_fails, poisoned };
enum class Ending {
  release,
  synchronize_and_release,
  synchronize_then_error,
  release_after_recoverable_error,
  abandon,
  destructor
};

struct GuardRow {
  const char* name;
  Ending ending;
  Mishap mishap;
  std::string_view calls;
  bool is_abandoned;
  std::optional<Error> error;
};

void PrintTo(const GuardRow& row, std::ostream* stream) { *stream << row.name; }

std::vector<GuardRow> guard_rows() {
  using enum Ending;
  using enum Mishap;
  const Error mine = callers_error();
  const Error no_memory = Error::host_allocation_failed();
  const Error mine_and_no_memory = Error::resource_release_failed(mine, no_memory);
  constexpr std::string_view kWait = "cuCtxSynchronize";
  constexpr std::string_view kWaitAndFree = "cuCtxSynchronize cuMemFree";
  return {{"Release", release, none, "", false},
          {"ReleaseWithNoHostMemory", release, no_host_memory, "cuMemFree", false, no_memory},
          {"ReleaseWhenPoisoned", release, poisoned, "", true, refusal()},
          {"WaitAndRelease", synchronize_and_release, none, kWait, false},
          {"WaitAndReleaseWithNoHostMemory", synchronize_and_release, no_host_memory, kWaitAndFree, false,
           no_memory},
          {"WaitAndReleaseWhenTheWaitFails", synchronize_and_release, wait_fails, kWait, true, failed_wait()},
          {"WaitAndReleaseWhenPoisoned", synchronize_and_release, poisoned, "", true, refusal()},
          {"WaitThenError", synchronize_then_error, none, kWait, false, mine},
          {"WaitThenErrorWithNoHostMemory", synchronize_then_error, no_host_memory, kWaitAndFree, false,
           mine_and_no_memory},
          {"WaitThenErrorWhenTheWaitFails", synchronize_then_error, wait_fails, kWait, true,
           Error::completion_failed(mine, failed_wait())},
          {"WaitThenErrorWhenPoisoned", synchronize_then_error, poisoned, "", true, refusal(mine)},
          {"AfterRecovery", release_after_recoverable_error, none, "", false, mine},
          {"AfterRecoveryWithNoHostMemory", release_after_recoverable_error, no_host_memory, "cuMemFree",
           false, mine_and_no_memory},
          {"AfterRecoveryWhenPoisoned", release_after_recoverable_error, poisoned, "", true, mine},
          {"Abandon", abandon, none, "", true},
          {"Destructor", destructor, none, kWait, false},
          {"DestructorWithNoHostMemory", destructor, no_host_memory, kWaitAndFree, false, no_memory},
          {"DestructorWhenTheWaitFails", destructor, wait_fails, kWait, true, failed_wait()},
          {"DestructorWhenPoisoned", destructor, poisoned, "", true, refusal()}};
}

/// The guard outlives the call unless its destructor is under test, which must then find nothing to do.
Status end_guard(std::optional<ReuseGuard>& guard, Ending ending) {
  switch (ending) {
    case Ending::release: return std::move(*guard).release();
    case Ending::synchronize_and_release: return std::move(*guard).synchronize_and_release();
    case Ending::synchronize_then_error:
      return fail(std::move(*guard).synchronize_then_error(callers_error()));
    case Ending::release_after_recoverable_error:
      return fail(std::move(*guard).release_after_recoverable_error(callers_error()));
    case Ending::abandon: std::move(*guard).abandon(); break;
    case Ending::destructor: guard.reset(); break;
  }
  return {};
}

class GuardEnding : public Runtime, public testing::WithParamInterface<GuardRow> {};

TEST_P(GuardEnding, FollowsTheTable) {
  const GuardRow& row = GetParam();
  std::optional<ReuseGuard> guard = must(pool.hold());
  (void)busy_buffer();
  // These two endings do not wait, so their callers must have.
  if (row.ending == Ending::release || row.ending == Ending::release_after_recoverable_error)
    must(context.synchronize());
  if (row.mishap == Mishap::no_host_memory) bed.host_memory().fail_at();
  if (row.mishap == Mishap::wait_fails) fail_next_wait();
  if (row.mishap == Mishap::poisoned) poison(context);
  bed.forget_calls();

  const Status status = end_guard(guard, row.ending);
  if (row.ending == Ending::destructor) {
    EXPECT_TRUE(sunk(row.error ? std::vector{*row.error} : std::vector<Error>{}));
  } else {
    EXPECT_EQ(error_in(status), row.error);
    EXPECT_FALSE(guard->is_live());
  }
  EXPECT_TRUE(made(row.calls));
  EXPECT_TRUE(keeps(row.is_abandoned ? QuarantineTotals{.buffers = 1, .bytes = kSize, .holds = 1}
                                     : QuarantineTotals{}));
  EXPECT_EQ(pool.stats().holds, row.is_abandoned ? 1U : 0U);
  EXPECT_EQ(pool.stats().retained_buffers, !row.is_abandoned && row.mishap == Mishap::none ? 1U : 0U);
  EXPECT_EQ(context.is_poisoned(), row.mishap == Mishap::wait_fails || row.mishap == Mishap::poisoned);
}

INSTANTIATE_TEST_SUITE_P(Guard, GuardEnding, testing::ValuesIn(guard_rows()),
                         testing::PrintToStringParamName());

using Guards = Runtime;

static_assert(std::is_nothrow_move_constructible_v<ReuseGuard> && !std::is_copy_constructible_v<ReuseGuard>);

TEST_F(Guards, WaitingAloneKeepsTheHold) {
  ReuseGuard guard = must(pool.hold());
  EXPECT_THAT(guard.synchronize_pool_context(), Succeeds());
  fail_next_wait();
  EXPECT_THAT(guard.synchronize_pool_context(), FailsWith(failed_wait()));
  EXPECT_TRUE(guard.is_live());
  EXPECT_TRUE(keeps({}));
  std::move(guard).abandon();
}

TEST_F(Guards, EndOnlyOnce) {
  std::optional<ReuseGuard> guard = must(pool.hold());
  must(end_guard(guard, Ending::release));
  for (const Ending ending : {Ending::release, Ending::synchronize_and_release}) {
    EXPECT_THAT(end_guard(guard, ending), FailsWith(ErrorKind::invalid_argument));
  }
  EXPECT_TRUE(made(""));
  EXPECT_TRUE(keeps({}));
}

TEST_F(Guards, AssignmentEndsTheOldHold) {
  ReuseGuard guard = must(pool.hold());
  guard = must(pool.hold());
  EXPECT_TRUE(made("cuCtxSynchronize"));
  EXPECT_EQ(pool.stats().holds, 1U);
}

TEST_F(Guards, AFailedEvictionIsReportedAfterTheHoldHasEnded) {
  const Pool keeps_nothing = must(Pool::create(context, {.max_idle_buffers = 0}));
  ReuseGuard guard = must(keeps_nothing.hold());
  stock(keeps_nothing, {kSize, kSize});
  fail_next(Entry::cuMemFree);
  EXPECT_EQ(std::move(guard).synchronize_then_error(callers_error()),
            Error::resource_release_failed(callers_error(), fault_in(Entry::cuMemFree)));
  EXPECT_TRUE(keeps({.buffers = 2, .bytes = 2 * kSize}));
}

TEST_F(Guards, AbandoningKeepsThePoolForGoodButNotWhatEarlierHoldsDefer) {
  {
    const Pool kept = must(Pool::create(context));
    ReuseGuard earlier = must(kept.hold());
    stock(kept, {1});
    must(kept.hold()).abandon();
    stock(kept, {2});
    must(std::move(earlier).release());
    EXPECT_TRUE(keeps({.buffers = 1, .bytes = 2, .holds = 1}));
    EXPECT_EQ(kept.stats().retained_buffers, 1U);
  }
  EXPECT_TRUE(made("cuMemAlloc cuMemAlloc"));
  EXPECT_TRUE(keeps({.buffers = 2, .bytes = 3, .holds = 1}));
}

TEST_F(Guards, ADestructorWhoseWaitThrowsAbandons) {
  throw_from_next(Entry::cuCtxSynchronize);
  (void)must(pool.hold());
  EXPECT_TRUE(sunk({Error::internal_invariant("an exception was thrown during clean-up")}));
  EXPECT_TRUE(keeps({.holds = 1}));
}

}  // namespace
}  // namespace misfire::test
