#include "fixture.h"

namespace misfire::test {
namespace {

class Queued : public Runtime {
 protected:
  using Buffers = std::span<const PooledBuffer>;

  static std::vector<PooledBuffer> one_buffer_of(const Pool& from) {
    std::vector<PooledBuffer> buffers;
    buffers.push_back(must(from.take(kSize)));
    return buffers;
  }

  /// Queues a fill, for the whole context if `on` is null, and then ends as `outcome` does.
  Result<QueuedExecution> submit(
      const Stream* on, const std::function<Status()>& outcome = [] { return Status{}; }) {
    const auto work = [&](Buffers buffers) {
      EXPECT_EQ(pool.stats().holds, 1U) << "the hold comes before the work";
      must(own.fill(buffers[0].span(), std::byte{1}));
      bed.forget_calls();
      return outcome().map([] { return kCounters; });
    };
    return on == nullptr ? QueuedExecution::submit(pool, one_buffer_of(pool), work)
                         : QueuedExecution::submit(pool, *on, one_buffer_of(pool), work);
  }

  [[nodiscard]] bool has_recycled() const {
    return pool.stats().retained_buffers == 1 && pool.stats().holds == 0 && keeps({});
  }
  [[nodiscard]] testing::AssertionResult has_abandoned() const {
    return keeps({.buffers = 1, .bytes = kSize, .holds = 1});
  }

  static constexpr ExecutionCounters kCounters{3, 1, 2, true};
  const Stream own = must(Stream::create(context));
};

TEST_F(Queued, FinishWaitsRecyclesAndGivesTheCounters) {
  QueuedExecution queued = must(submit(nullptr));
  EXPECT_TRUE(made(""));
  EXPECT_EQ(queued.buffers().size(), 1U);
  EXPECT_TRUE(queued.counters() == kCounters);
  EXPECT_TRUE(must(std::move(queued).finish()) == kCounters);
  EXPECT_TRUE(made("cuCtxSynchronize"));
  EXPECT_TRUE(has_recycled());
}

TEST_F(Queued, FinishAbandonsIfTheWaitFails) {
  fail_next_wait();
  EXPECT_THAT(must(submit(nullptr)).finish(), FailsWith(failed_wait()));
  EXPECT_TRUE(made("cuCtxSynchronize"));
  EXPECT_TRUE(has_abandoned());
}

TEST_F(Queued, FinishReportsABufferThatCannotBeCached) {
  QueuedExecution queued = must(submit(nullptr));
  bed.host_memory().fail_at();
  EXPECT_THAT(std::move(queued).finish(), FailsWith(Error::host_allocation_failed()));
  EXPECT_TRUE(made("cuCtxSynchronize cuMemFree"));
}

TEST_F(Queued, ReleaseAfterCompletionDoesNotWait) {
  QueuedExecution queued = must(submit(nullptr));
  must(own.synchronize());
  EXPECT_TRUE(must(std::move(queued).release_after_completion()) == kCounters);
  EXPECT_TRUE(made("cuStreamSynchronize"));
  EXPECT_TRUE(has_recycled());
}

TEST_F(Queued, NobodyCanVouchOnAPoisonedContext) {
  QueuedExecution queued = must(submit(nullptr));
  poison(context);
  EXPECT_THAT(std::move(queued).release_after_completion(), FailsWith(refusal()));
  EXPECT_TRUE(has_abandoned());
}

TEST_F(Queued, TheDestructorWaitsWithTheBuffersStillOwned) {
  answer_next(Entry::cuCtxSynchronize, [&](Call& call, const Driver& next) {
    EXPECT_EQ(pool.stats(), (PoolStats{.misses = 1, .holds = 1}));
    return next.invoke(call);
  });
  (void)must(submit(nullptr));
  EXPECT_TRUE(made("cuCtxSynchronize"));
  EXPECT_TRUE(has_recycled());
}

TEST_F(Queued, TheDestructorAbandonsIfTheWaitFails) {
  QueuedExecution queued = must(submit(nullptr));
  fail_next_wait();
  queued = {};
  EXPECT_TRUE(made("cuCtxSynchronize"));
  EXPECT_TRUE(sunk({failed_wait()}));
  EXPECT_TRUE(has_abandoned());
}

TEST_F(Queued, EmptyWorkNeverWaits) {
  bed.forget_calls();
  EXPECT_TRUE(must(QueuedExecution{}.finish()) == ExecutionCounters{});
  EXPECT_TRUE(must(QueuedExecution{}.release_after_completion()) == ExecutionCounters{});
  EXPECT_TRUE(made(""));
}

TEST_F(Queued, WorkThatFailsOrThrowsIsWaitedFor) {
  EXPECT_THAT(submit(&own, [] { return fail(callers_error()); }), FailsWith(callers_error()));
  EXPECT_TRUE(made("cuCtxSynchronize"));
  EXPECT_THROW((void)submit(&own, []() -> Status { throw std::domain_error{"from the work"}; }),
               std::domain_error);
  EXPECT_TRUE(made("cuCtxSynchronize"));
  EXPECT_TRUE(has_recycled());
  fail_next_wait();
  EXPECT_THAT(submit(nullptr, [] { return fail(callers_error()); }),
              FailsWith(Error::completion_failed(callers_error(), failed_wait())));
  EXPECT_TRUE(has_abandoned());
}

TEST_F(Queued, BuffersOfAnotherPoolAndStreamsOfAnotherContextAreRefused) {
  const auto work = [](Buffers) { return ExecutionCounters{}; };
  const Pool other = must(Pool::create(context));
  EXPECT_THAT(QueuedExecution::submit(pool, one_buffer_of(other), work),
              FailsWith(ErrorKind::invalid_argument));
  EXPECT_THAT(QueuedExecution::submit(pool, Stream::default_of(open()), {}, work),
              FailsWith(ErrorKind::invalid_argument));
  EXPECT_EQ(bed.count(Entry::cuCtxSynchronize), 0U);
}

TEST_F(Queued, ASubmitThatFailsBeforeItsWorkDoesNotRecycleBusyBuffers) {
  keep_device_busy();
  const Pool other = must(Pool::create(context));
  const Stream theirs = Stream::default_of(open());
  const auto refused = [&](const Pool& to, const Stream& on, const std::function<void()>& prepare) {
    std::vector<PooledBuffer> buffers = one_buffer_of(pool);
    buffers.emplace_back();
    must(own.fill(buffers[0].span(), std::byte{1}));
    prepare();
    const Status status =
        status_of(QueuedExecution::submit(to, on, std::move(buffers), [](Buffers) { return kCounters; }));
    EXPECT_EQ(pool.stats().retained_buffers, 0U);
    must(context.synchronize());
    must(pool.trim());
    EXPECT_EQ(pool.stats().deferred_buffers, 0U);
    return status;
  };
  EXPECT_THAT(refused(other, own, [] {}), FailsWith(ErrorKind::invalid_argument));
  EXPECT_THAT(refused(pool, theirs, [] {}), FailsWith(ErrorKind::invalid_argument));
  // First the event has no room, and then the hold.
  for (const std::uint64_t nth : {1U, 2U}) {
    EXPECT_THAT(refused(pool, own, [&] { bed.host_memory().fail_at(nth); }),
                FailsWith(Error::host_allocation_failed()));
  }
}

TEST_F(Queued, AnEndingThatFailsLeavesEmptyWork) {
  QueuedExecution finished = must(submit(nullptr));
  QueuedExecution vouched = must(QueuedExecution::submit(pool, {}, [](Buffers) { return kCounters; }));
  poison(context);
  EXPECT_THAT(std::move(finished).finish(), FailsWith(refusal()));
  EXPECT_THAT(std::move(vouched).release_after_completion(), FailsWith(refusal()));
  // NOLINTNEXTLINE(bugprone-use-after-move): the header says what is left
  for (QueuedExecution* ended : {&finished, &vouched}) {
    EXPECT_TRUE(ended->buffers().empty() && must(ended->is_complete()));
    EXPECT_TRUE(must(std::move(*ended).finish()) == ExecutionCounters{});
  }
}

TEST_F(Queued, CanBePolledAndThenGivesItsBuffersBackWithNoWait) {
  for (const Stream* on : {&own, static_cast<const Stream*>(nullptr)}) {
    QueuedExecution queued = must(submit(on));
    fail_next(Entry::cuEventQuery, CUDA_ERROR_NOT_READY);
    EXPECT_FALSE(must(queued.is_complete()));
    fail_next(Entry::cuEventQuery);
    EXPECT_THAT(queued.is_complete(), FailsWith(fault_in(Entry::cuEventQuery)));
    // The gate's own wait has completed the work.
    EXPECT_TRUE(must(queued.is_complete()));
    bed.forget_calls();
    const FinishedExecution finished = must(std::move(queued).finish_and_keep_buffers());
    EXPECT_TRUE(made(""));
    EXPECT_TRUE(finished.counters == kCounters);
    EXPECT_TRUE(is_all(stream, finished.buffers.at(0).span(), 1));
    EXPECT_EQ(pool.stats().holds, 0U);
  }
}

TEST_F(Queued, PollingAloneSeesWorkOnAnyStreamComplete) {
  QueuedExecution queued = must(submit(nullptr));
  for (int polls = 0; !must(queued.is_complete()); ++polls) ASSERT_LT(polls, 10'000'000);
  EXPECT_EQ(bed.count(Entry::cuCtxSynchronize), 0U);
  EXPECT_TRUE(must(own.is_idle()));
  poison(context);
  EXPECT_THAT(queued.is_complete(), FailsWith(refusal()));
  EXPECT_THAT(std::move(queued).finish_and_keep_buffers(), FailsWith(refusal()));
  EXPECT_TRUE(has_abandoned());
}

TEST_F(Queued, PollingSaysSoIfTheDriverCannotAnswerForAWholeContext) {
  QueuedExecution queued = must(submit(nullptr));
  fail_next(Entry::cuCtxRecordEvent, CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER);
  EXPECT_THAT(queued.is_complete(), FailsWith(ErrorKind::unavailable));
  EXPECT_EQ(bed.count(Entry::cuCtxSynchronize), 0U);
}

TEST_F(Queued, WorkOnAStreamCompletesByItsOwnEvent) {
  must(must(submit(&own)).finish());
  EXPECT_TRUE(made("cuEventRecord cuEventSynchronize"));
  EXPECT_TRUE(has_recycled());
}

TEST_F(Queued, AFailedRecordOrEventWaitRecyclesAfterTheGatesOneWait) {
  fail_next(Entry::cuEventRecord);
  EXPECT_THAT(submit(&own), FailsWith(fault_in(Entry::cuEventRecord)));
  EXPECT_TRUE(made("cuEventRecord cuCtxSynchronize"));
  fail_next(Entry::cuEventSynchronize);
  EXPECT_THAT(must(submit(&own)).finish(), FailsWith(fault_in(Entry::cuEventSynchronize)));
  EXPECT_TRUE(made("cuEventRecord cuEventSynchronize cuCtxSynchronize"));
  EXPECT_TRUE(has_recycled());
}

TEST_F(Queued, AFailedRecordAbandonsIfTheGatesWaitFails) {
  fail_next(Entry::cuEventRecord);
  fail_next_wait();
  EXPECT_THAT(submit(&own),
              FailsWith(Error::completion_failed(fault_in(Entry::cuEventRecord), failed_wait())));
  EXPECT_TRUE(has_abandoned());
}

TEST_F(Queued, CountersAddUp) {
  ExecutionCounters sum = kCounters;
  sum += {.kernel_dispatches = 1, .copy_kernel_dispatches = 1};
  EXPECT_TRUE((sum == ExecutionCounters{4, 2, 2, true}));
}

TEST_F(Queued, ARangedOutputChecksItsItems) {
  const KernelRangedOutput output{must(DeviceBuffer::allocate(context, kSize)), {{8, 16}, {60, 8}}};
  EXPECT_EQ(must(output.item(0)).address(), output.buffer.span().address() + 8);
  EXPECT_EQ(must(output.item(0)).size(), 16U);
  for (const std::size_t index : {1U, 2U})
    EXPECT_THAT(output.item(index), FailsWith(ErrorKind::invalid_argument));
}

}  // namespace
}  // namespace misfire::test
