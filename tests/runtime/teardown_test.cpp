#include "fixture.h"

namespace misfire::test {
namespace {

class Teardown : public Runtime {
 protected:
  /// Drops a buffer and a stream after poisoning their context, and then the context.
  Quarantine drop_poisoned(Context doomed) {
    const DeviceBuffer buffer = must(DeviceBuffer::allocate(doomed, kSize));
    const Stream own = must(Stream::create(doomed));
    poison(doomed);
    return std::exchange(doomed, context).quarantine();
  }
};

TEST_F(Teardown, ResourcesKeepTheirContextAlive) {
  {
    const PooledBuffer buffer = must(must(Pool::create(open())).take(kSize));
    EXPECT_TRUE(made("cuInit cuDeviceGet cuCtxCreate cuMemAlloc"));
  }
  EXPECT_TRUE(made("cuMemFree cuCtxDestroy"));
}

TEST_F(Teardown, AfterPoisoningDestructorsQuarantineAndDoNotFree) {
  CUdeviceptr address = 0;
  {
    const DeviceBuffer buffer = must(DeviceBuffer::allocate(context, kSize));
    const Stream own = must(Stream::create(context));
    const PinnedBuffer pinned = must(must(StagingPool::create(context)).take(8));
    address = buffer.span().address();
    poison(context);
  }
  EXPECT_TRUE(made(""));
  EXPECT_TRUE(keeps({.buffers = 2, .bytes = kSize + 8, .handles = 1}));
  const std::vector<QuarantinedBuffer> kept = context.quarantine().buffers();
  EXPECT_TRUE(kept.at(0).kind == MemoryKind::pinned && kept.at(0).bytes == 8);
  EXPECT_TRUE(kept.at(1).kind == MemoryKind::device && kept.at(1).address == address);
}

TEST_F(Teardown, APoisonedContextIsDestroyedAndThatClearsItsQuarantine) {
  const QuarantineTotals before = Quarantine::process_totals();
  const Quarantine quarantine = drop_poisoned(open());
  EXPECT_TRUE(made("cuCtxDestroy"));
  EXPECT_EQ(quarantine.totals(), QuarantineTotals{});
  EXPECT_TRUE(quarantine.buffers().empty());
  EXPECT_EQ(Quarantine::process_totals(), before);
}

TEST_F(Teardown, AFailedDestroyKeepsTheQuarantine) {
  const std::size_t before = Quarantine::process_totals().bytes;
  fail_next(Entry::cuCtxDestroy);
  const Quarantine quarantine = drop_poisoned(open());
  EXPECT_TRUE(sunk({fault_in(Entry::cuCtxDestroy)}));
  EXPECT_EQ(quarantine.totals(), (QuarantineTotals{.buffers = 1, .bytes = kSize, .handles = 1}));
  EXPECT_EQ(Quarantine::process_totals().bytes, before + kSize);
}

TEST_F(Teardown, ABorrowedContextKeepsItsQuarantine) {
  const Quarantine quarantine = drop_poisoned(borrow());
  EXPECT_TRUE(made("cuDevicePrimaryCtxRelease"));
  EXPECT_EQ(quarantine.totals(), (QuarantineTotals{.buffers = 1, .bytes = kSize, .handles = 1}));
}

TEST_F(Teardown, AFailedFreeGoesToTheSinkAndTheQuarantine) {
  fail_next(Entry::cuMemFree);
  must(DeviceBuffer::allocate(context, kSize));
  EXPECT_TRUE(made("cuMemAlloc cuMemFree cuCtxSynchronize"));
  EXPECT_TRUE(sunk({fault_in(Entry::cuMemFree)}));
  EXPECT_TRUE(keeps({.buffers = 1, .bytes = kSize}));
}

TEST_F(Teardown, AFailedStreamDestroyPoisonsAndIsCounted) {
  fail_next(Entry::cuStreamDestroy);
  must(Stream::create(context));
  EXPECT_TRUE(made("cuStreamCreate cuStreamDestroy cuCtxSynchronize"));
  EXPECT_TRUE(sunk({fault_in(Entry::cuStreamDestroy)}));
  EXPECT_EQ(context.poison_cause(), fault_in(Entry::cuStreamDestroy));
  EXPECT_TRUE(keeps({.handles = 1}));
}

TEST_F(Teardown, AnExceptionStopsAtTheDestructorAndTheHandleIsCounted) {
  throw_from_next(Entry::cuStreamDestroy);
  must(Stream::create(context));
  EXPECT_TRUE(sunk({Error::internal_invariant("an exception was thrown during clean-up")}));
  EXPECT_TRUE(keeps({.handles = 1}));
}

TEST_F(Teardown, WithoutAWorkingSinkErrorsGoToStandardError) {
  const auto printed_with = [&](const ContextOptions& options) {
    fail_next(Entry::cuCtxDestroy);
    testing::internal::CaptureStderr();
    must(Context::create(driver, options));
    return testing::internal::GetCapturedStderr();
  };
  EXPECT_EQ(printed_with({}),
            "misfire: error in a destructor: " + fault_in(Entry::cuCtxDestroy).message() + "\n");
  EXPECT_EQ(
      printed_with({.on_destructor_error = [](const Error&) { throw std::domain_error{"from the sink"}; }}),
      "misfire: an error in a destructor could not be reported\n");
}

}  // namespace
}  // namespace misfire::test
