#include <cmath>
#include <cstdlib>
#include <thread>

#include "fixture.h"
#include "profiler.h"

namespace misfire::test {
namespace {

class Stages : public Runtime {
 protected:
  using Work = std::function<Status()>;
  static constexpr const char* kSwitch = "MISFIRE_DISABLE_STAGE_TIMINGS";

  Stages() {
    unsetenv(kSwitch);
    // Fills the cache of events.
    must(run_stage(context, fill));
    bed.forget_calls();
  }
  ~Stages() override { unsetenv(kSwitch); }

  /// The timed, the untimed and the submit-only helper.
  static std::vector<std::function<Status(const Work&)>> helpers(const Context& on,
                                                                 const char* range = nullptr) {
    return {[=](const Work& work) {
              return status_of(run_stage(on, work, {Timing::on, range}));
            },
            [=](const Work& work) {
              return status_of(run_stage(on, work, {Timing::off, range}));
            },
            [=](const Work& work) { return submit_stage_without_waiting(on, work, range); }};
  }

  const DeviceBuffer buffer = must(DeviceBuffer::allocate(context, kSize));
  const Work must_not_run = [] {
    ADD_FAILURE() << "the work ran";
    return Status{};
  };
  const Work fill = [this] { return stream.fill(buffer.span(), std::byte{1}); };
};

TEST_F(Stages, ATimedOneRecordsAroundItsWorkAndWaitsForTheEnd) {
  EXPECT_GE(must(run_stage(context, fill)).count(), 1);
  EXPECT_TRUE(made(
      "cuEventRecord cuMemsetD8Async cuEventRecord cuEventSynchronize cuCtxSynchronize cuEventElapsedTime"));
}

TEST_F(Stages, TheTimeIsRoundedUpAndAtLeastOneMicrosecond) {
  const std::pair<float, std::int64_t> cases[] = {
      {0.0F, 1}, {0.0011F, 2}, {2.0F, 2000}, {-1.0F, 1}, {NAN, 1}};
  for (const auto& measured : cases) {
    answer_next(Entry::cuEventElapsedTime, [&](Call& call, const Driver&) {
      *call.argument<float*>(0) = measured.first;
      return CUDA_SUCCESS;
    });
    EXPECT_EQ(must(run_stage(context, fill)).count(), measured.second);
  }
}

TEST_F(Stages, AnUntimedOneStillWaitsAndASubmittedOneDoesNot) {
  EXPECT_EQ(must(run_stage(context, fill, {Timing::off})).count(), 0);
  EXPECT_TRUE(made("cuMemsetD8Async cuCtxSynchronize"));
  must(submit_stage_without_waiting(context, fill));
  EXPECT_TRUE(made("cuMemsetD8Async"));
}

TEST_F(Stages, TheEnvironmentTurnsTimingOff) {
  for (const auto& [value, is_timed] : {std::pair{"1", false}, {"yes", false}, {"0", true}, {"", true}}) {
    setenv(kSwitch, value, 1);
    EXPECT_EQ(must(run_stage(context, fill)).count() > 0, is_timed) << value;
    EXPECT_EQ(bed.count(Entry::cuCtxSynchronize), 1U);
    bed.forget_calls();
  }
}

TEST_F(Stages, CoverTheStreamThatTheyAreGiven) {
  const Stream own = must(Stream::create(context));
  for (const Timing timing : {Timing::on, Timing::off}) {
    must(run_stage(own, [&] { return add_one(own, buffer.span()); }, {timing}));
    EXPECT_TRUE(must(own.is_idle()));
  }
  EXPECT_EQ(bed.count(Entry::cuCtxSynchronize), 0U);
}

TEST_F(Stages, WorkThatFailsOrThrowsIsWaitedForOnce) {
  for (const auto& helper : helpers(context)) {
    EXPECT_THAT(helper([&] { return bed.forget_calls(), fail(callers_error()); }),
                FailsWith(callers_error()));
    EXPECT_TRUE(made("cuCtxSynchronize"));
    EXPECT_THROW((void)helper([&]() -> Status {
                   bed.forget_calls();
                   throw std::domain_error{"from the work"};
                 }),
                 std::domain_error);
    EXPECT_TRUE(made("cuCtxSynchronize"));
  }
}

TEST_F(Stages, BothErrorsAreKeptIfThatWaitFails) {
  for (std::size_t index = 0; index < 3; ++index) {
    fail_next_wait();
    EXPECT_THAT(helpers(open()).at(index)([] { return fail(callers_error()); }),
                FailsWith(Error::completion_failed(callers_error(), failed_wait())));
  }
}

TEST_F(Stages, AFailedRecordOrEndWaitGetsNoSecondWait) {
  const std::tuple<Entry, std::uint64_t, std::string_view> cases[] = {
      {Entry::cuEventRecord, 1, "cuEventRecord cuCtxSynchronize"},
      {Entry::cuEventRecord, 2, "cuEventRecord cuMemsetD8Async cuEventRecord cuCtxSynchronize"},
      {Entry::cuEventSynchronize, 1,
       "cuEventRecord cuMemsetD8Async cuEventRecord cuEventSynchronize cuCtxSynchronize"}};
  for (const auto& [entry, nth, calls] : cases) {
    bed.inject(Rule{entry}.error(CUDA_ERROR_UNKNOWN).when(nth));
    EXPECT_THAT(run_stage(context, fill), FailsWith(fault_in(entry)));
    EXPECT_TRUE(made(calls));
  }
}

TEST_F(Stages, OnTheDefaultStreamTheyCompleteEveryStreamWhetherTimedOrNot) {
  const Stream own = must(Stream::create(context));
  PinnedBuffer pinned = must(must(StagingPool::create(context)).take(kSize));
  for (const Timing timing : {Timing::on, Timing::off}) {
    must(run_stage(context, [&] { return own.download_async(pinned, buffer.span()); }, {timing}));
    EXPECT_FALSE(pinned.is_in_flight());
  }
}

TEST_F(Stages, APoisonedContextDoesNotRunTheWork) {
  poison(context);
  for (const auto& helper : helpers(context)) EXPECT_THAT(helper(must_not_run), FailsWith(refusal()));
  EXPECT_TRUE(bed.calls().empty());
}

TEST_F(Stages, NorDoesOneThatCannotBeMadeCurrent) {
  for (std::size_t index = 0; index < 3; ++index) {
    const Context doomed = open();
    fail_next(Entry::cuCtxSetCurrent);
    EXPECT_THAT(helpers(doomed).at(index)(must_not_run), FailsWith(fault_in(Entry::cuCtxSetCurrent)));
    EXPECT_TRUE(doomed.is_poisoned());
  }
}

TEST_F(Stages, TheContextIsCurrentDuringTheWorkAndABorrowedOneMakesWayAfterwards) {
  for (const auto& [tested, is_borrowed] : {std::pair{context, false}, {borrow(), true}}) {
    for (const auto& helper : helpers(tested)) {
      std::jthread{[&, handle = tested.handle(), is_restored = is_borrowed] {
        CUcontext seen = nullptr;
        EXPECT_THAT(helper([&] { return seen = current(), Status{}; }), Succeeds());
        EXPECT_EQ(seen, handle);
        EXPECT_EQ(current(), is_restored ? nullptr : handle);
      }}.join();
    }
  }
}

TEST_F(Stages, AFailureToRestoreTheCallersContextIsAddedToTheWorksError) {
  const Context primary = borrow();
  const auto work = [&] {
    bed.inject("cuCtxPopCurrent:error=unknown:effect=after:when=2");
    return fail(callers_error());
  };
  EXPECT_THAT(submit_stage_without_waiting(primary, work),
              FailsWith(Error::resource_release_failed(callers_error(), fault_in(Entry::cuCtxPopCurrent))));
  EXPECT_TRUE(primary.is_poisoned());
}

TEST_F(Stages, TheWorkMayReturnAValueThatCannotBeCopied) {
  const auto take = [&] { return pool.take_zeroed(kSize, stream); };
  const StageOutput<PooledBuffer> timed = must(run_stage(context, take));
  EXPECT_TRUE(is_all(stream, timed.value.span(), 0));
  EXPECT_GE(timed.elapsed.count(), 1);
  EXPECT_EQ(must(run_stage(stream, take, {Timing::off})).elapsed.count(), 0);
  EXPECT_EQ(must(submit_stage_without_waiting(context, take)).size(), kSize);

  const auto refuse = []() -> Result<int> { return fail(callers_error()); };
  EXPECT_THAT(run_stage(context, refuse), FailsWith(callers_error()));
  EXPECT_THAT(submit_stage_without_waiting(context, refuse), FailsWith(callers_error()));
}

TEST_F(Stages, AValueOutlivesAWaitThatFails) {
  const auto work = [&]() -> Result<PooledBuffer> {
    fail_next_wait();
    return busy_buffer();
  };
  EXPECT_THAT(run_stage(context, work, {Timing::off}), FailsWith(failed_wait()));
  EXPECT_TRUE(keeps({.buffers = 1, .bytes = kSize}));
}

TEST_F(Stages, TakeTheirEventsFromTheCache) {
  EXPECT_EQ(context.event_cache_stats(), (EventCacheStats{.created = 2, .idle = 2}));
  const Event untimed = must(Event::create(context));
  must(run_stage(context, fill));
  EXPECT_EQ(context.event_cache_stats(), (EventCacheStats{.created = 3, .idle = 2, .hits = 2}));
}

TEST_F(Stages, RangesNestOnTheirOwn) {
  {
    const ProfilerRange outer{"frame"};
    const ProfilerRange inner{"tile"};
    EXPECT_THAT(open_ranges(), testing::ElementsAre("frame", "tile"));
  }
  EXPECT_TRUE(open_ranges().empty());
}

TEST_F(Stages, ARangeIsOpenAroundTheWorkHoweverItEnds) {
  using Names = std::vector<std::string>;
  for (const char* range : {"decode", static_cast<const char*>(nullptr)}) {
    for (const auto& helper : helpers(context, range)) {
      Names inside{"never ran"};
      must(helper([&] { return inside = open_ranges(), Status{}; }));
      EXPECT_EQ(inside, range == nullptr ? Names{} : Names{range});
      EXPECT_THROW((void)helper([]() -> Status { throw std::domain_error{"from the work"}; }),
                   std::domain_error);
      EXPECT_EQ(open_ranges(), Names{});
    }
  }
}

}  // namespace
}  // namespace misfire::test
