#include <misfire/testing/sweep.h>

#include "fixture.h"

namespace misfire::test {
namespace {

using Bytes = std::vector<std::byte>;

/// Adds one to each byte, the way an application would. Errors leave by exception, through the destructors.
Bytes add_one_through_pools(const Context& context, bool on_its_own_stream) {
  const Stream stream = on_its_own_stream ? must(Stream::create(context)) : Stream::default_of(context);
  const Kernel kernel = must(must(Module::load(context, kAddOnePtx)).kernel("add_one"));
  const Pool pool = must(Pool::create(context));
  const StagingPool staging = must(StagingPool::create(context));
  PinnedBuffer pinned = must(staging.take(kSize));
  std::ranges::fill(pinned.bytes(), std::byte{7});

  std::vector<PooledBuffer> buffers;
  buffers.push_back(must(pool.take(kSize, stream)));
  const auto work = [&](std::span<const PooledBuffer> taken) {
    Status status = stream.upload_async(taken[0].span(), pinned);
    if (status) status = stream.launch(kernel, kShape, taken[0].span());
    if (status) status = stream.download_async(pinned, taken[0].span());
    return status.map([] { return ExecutionCounters{.kernel_dispatches = 1}; });
  };
  must(must(on_its_own_stream ? QueuedExecution::submit(pool, stream, std::move(buffers), work)
                              : QueuedExecution::submit(pool, std::move(buffers), work))
           .finish());
  return {pinned.bytes().begin(), pinned.bytes().end()};
}

Bytes fill_in_a_timed_stage(const Context& context) {
  const Stream stream = Stream::default_of(context);
  const DeviceBuffer buffer = must(DeviceBuffer::allocate(context, kSize));
  must(run_stage(stream, [&] { return stream.fill(buffer.span(), std::byte{8}); }));
  Bytes result(kSize);
  must(stream.download(result, buffer.span()));
  return result;
}

void expect_every_pair_of_faults_survived(decltype(&Context::create) open,
                                          const std::function<Bytes(const Context&)>& use) {
  MISFIRE_FAKE_ONLY("each of hundreds of runs has a driver of its own");
  const auto run = [&](Driver driver) {
    Bytes result = use(must(open(std::move(driver), {.on_destructor_error = [](const Error&) {}})));
    EXPECT_EQ(result, Bytes(kSize, std::byte{8}));
    return result;
  };
  const SweepReport report = sweep(run, {.depth = 2, .back_end = chosen_back_end()});
  EXPECT_THAT(report, HasNoFindings());
  EXPECT_EQ(report.count(SweepRun::Outcome::not_fired), 0U);
  testing::Test::RecordProperty("runs", static_cast<int>(report.runs.size()));
}

TEST(Sweeps, QueuedWorkOnTheDefaultStream) {
  expect_every_pair_of_faults_survived(
      Context::create, [](const Context& context) { return add_one_through_pools(context, false); });
}

TEST(Sweeps, QueuedWorkOnAStreamOfOurOwn) {
  expect_every_pair_of_faults_survived(
      Context::create, [](const Context& context) { return add_one_through_pools(context, true); });
}

TEST(Sweeps, ATimedStageOnABorrowedContext) {
  expect_every_pair_of_faults_survived(Context::borrow_primary, fill_in_a_timed_stage);
}

}  // namespace
}  // namespace misfire::test
