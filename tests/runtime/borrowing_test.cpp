#include <misfire/layer.h>

#include "fixture.h"

namespace misfire::test {
namespace {

class Borrowing : public Runtime {
 protected:
  /// Ends a loan that has a cached event and a module, and gives the number of handles that it left behind.
  std::size_t handles_left_after(const std::function<void(const Context&)>& last_step) {
    std::optional<Context> primary = borrow();
    const Quarantine quarantine = primary->quarantine();
    must(Event::create(*primary));
    must(Module::load(*primary, kAddOnePtx));
    bed.forget_calls();
    last_step(*primary);
    primary.reset();
    return quarantine.totals().handles;
  }

  static constexpr std::string_view kWholeTeardown =
      "cuCtxPushCurrent cuEventDestroy cuModuleUnload cuCtxPopCurrent cuDevicePrimaryCtxRelease";
};

TEST_F(Borrowing, TheCallersContextIsRestoredHoweverACallEnds) {
  const Context primary = borrow();
  must(primary.synchronize());
  EXPECT_EQ(current(), context.handle());
  bed.forget_calls();
  fail_next(Entry::cuStreamQuery);
  EXPECT_THAT(Stream::default_of(primary).is_idle(), FailsWith(fault_in(Entry::cuStreamQuery)));
  EXPECT_TRUE(made("cuCtxPushCurrent cuStreamQuery cuCtxSynchronize cuCtxPopCurrent"));
  throw_from_next(Entry::cuCtxSynchronize);
  EXPECT_THROW((void)primary.synchronize(), std::domain_error);
  EXPECT_EQ(current(), context.handle());
}

TEST_F(Borrowing, AHandlesMemorySinkAndTableAreNotUsedOnceItIsGone) {
  FailingMemory memory_of_first;
  int uses_of_first = 0;
  const Driver table_of_first =
      intercept(driver, [&](Call& call, const Driver& next) { return ++uses_of_first, next.invoke(call); });
  std::optional first = must(Context::borrow_primary(
      table_of_first,
      {.on_destructor_error = [&](const Error&) { ++uses_of_first; }, .host_memory = &memory_of_first}));
  std::optional second = borrow();
  {
    // Each of these leaves something in what the two handles share.
    const Stream own = must(Stream::create(*first));
    Event event = must(Event::create(*first));
    must(own.record(event));
    must(Stream::default_of(*first).follow(event));
    must(must(Pool::create(*first)).take(kSize, own));
    must(Module::load(*first, kAddOnePtx));
  }
  first.reset();
  EXPECT_EQ(memory_of_first.bytes_in_use(), 0U);

  uses_of_first = 0;
  const auto allocations = memory_of_first.allocations();
  must(Pool::create(*second));
  must(Event::create(*second, Timing::on));
  bed.inject("cuModuleUnload:error=unknown:effect=after");
  second.reset();
  EXPECT_EQ(memory_of_first.allocations(), allocations);
  EXPECT_EQ(uses_of_first, 0);
  EXPECT_TRUE(sunk({fault_in(Entry::cuModuleUnload)}));
}

TEST_F(Borrowing, TeardownDestroysTheMarkersOfItsPools) {
  keep_device_busy();
  {
    const Context primary = borrow();
    const Pool theirs = must(Pool::create(primary));
    must(theirs.take(kSize, Stream::default_of(primary)));
    must(theirs.take(kSize, must(Stream::create(primary))));
    must(theirs.trim());
  }
  EXPECT_EQ(bed.count(Entry::cuEventCreate), 2U);
  EXPECT_EQ(bed.count(Entry::cuEventDestroy), 2U);
}

TEST_F(Borrowing, MakingItCurrentLastsForAScopeEvenIfItIsPoisonedMeanwhile) {
  const Context primary = borrow();
  {
    const CurrentContext scope = must(primary.make_current());
    EXPECT_EQ(current(), primary.handle());
    poison(primary);
  }
  EXPECT_EQ(current(), context.handle());
  EXPECT_THAT(primary.make_current(), FailsWith(refusal()));
}

TEST_F(Borrowing, AScopeThatCannotEndPoisons) {
  {
    const Context primary = borrow();
    bed.inject("cuCtxPopCurrent:error=unknown:effect=after:when=1");
    (void)must(primary.make_current());
    EXPECT_TRUE(sunk({fault_in(Entry::cuCtxPopCurrent)}));
    EXPECT_TRUE(primary.is_poisoned());
  }
  const Context primary = borrow();
  CurrentContext scope = must(primary.make_current());
  throw_from_next(Entry::cuCtxPopCurrent);
  EXPECT_THROW((void)std::move(scope).restore(), std::domain_error);
  EXPECT_EQ(primary.poison_cause(), escaped_exception());
  CUcontext popped = nullptr;
  EXPECT_THAT(driver.cuCtxPopCurrent(&popped), Succeeds());
}

TEST_F(Borrowing, AFailedPushPoisonsAndIsNotPopped) {
  const Context primary = borrow();
  bed.forget_calls();
  fail_next(Entry::cuCtxPushCurrent);
  EXPECT_THAT(primary.synchronize(), FailsWith(fault_in(Entry::cuCtxPushCurrent)));
  EXPECT_TRUE(made("cuCtxPushCurrent"));
  EXPECT_TRUE(primary.is_poisoned());
}

TEST_F(Borrowing, AFailedPopPoisonsAndKeepsThePrimaryError) {
  const Context primary = borrow();
  fail_next(Entry::cuStreamQuery);
  bed.inject("cuCtxPopCurrent:error=unknown:effect=after:when=1");
  const Error both =
      Error::resource_release_failed(fault_in(Entry::cuStreamQuery), fault_in(Entry::cuCtxPopCurrent));
  EXPECT_THAT(Stream::default_of(primary).is_idle(), FailsWith(both));
  EXPECT_EQ(primary.poison_cause(), both);
}

TEST_F(Borrowing, WhatWasMadeBeforeAFailedPopIsQuarantined) {
  {
    const Context primary = borrow();
    bed.inject("cuCtxPopCurrent:error=unknown:effect=after:when=1..2");
    EXPECT_THAT(DeviceBuffer::allocate(primary, kSize), FailsWith(fault_in(Entry::cuCtxPopCurrent)));
    EXPECT_EQ(primary.quarantine().totals(), (QuarantineTotals{.buffers = 1, .bytes = kSize}));
  }
  const Context primary = borrow();
  EXPECT_THAT(Event::create(primary), FailsWith(fault_in(Entry::cuCtxPopCurrent)));
  EXPECT_EQ(primary.quarantine().totals(), QuarantineTotals{.handles = 1});
}

TEST_F(Borrowing, HandlesOnOnePrimaryShareResourcesAndPoisonUntilTheLastGoes) {
  {
    const Context first = borrow();
    const Context second = borrow();
    EXPECT_EQ(bed.count(Entry::cuDevicePrimaryCtxRetain), 1U);
    const DeviceBuffer buffer = must(DeviceBuffer::allocate(first, kSize));
    EXPECT_THAT(Stream::default_of(second).fill(buffer.span(), std::byte{1}), Succeeds());
    poison(first);
    EXPECT_THAT(second.synchronize(), FailsWith(refusal()));
  }
  EXPECT_THAT(borrow().synchronize(), Succeeds());
}

TEST_F(Borrowing, AFailedRetainIsNotReleasedAndCanBeRetried) {
  fail_next(Entry::cuDevicePrimaryCtxRetain);
  EXPECT_THAT(Context::borrow_primary(driver), FailsWith(fault_in(Entry::cuDevicePrimaryCtxRetain)));
  EXPECT_TRUE(made("cuInit cuDeviceGet cuDevicePrimaryCtxRetain"));
  EXPECT_THAT(Context::borrow_primary(driver), Succeeds());
}

TEST_F(Borrowing, TeardownReleasesWhatIsOursPieceByPiece) {
  EXPECT_EQ(handles_left_after([](const Context&) {}), 0U);
  EXPECT_TRUE(made(kWholeTeardown));
}

TEST_F(Borrowing, TeardownGoesOnAfterAFailedStep) {
  EXPECT_EQ(
      handles_left_after([&](const Context&) { bed.inject("cuEventDestroy,cuModuleUnload:error=unknown"); }),
      2U);
  EXPECT_TRUE(made(kWholeTeardown));
  EXPECT_TRUE(sunk({fault_in(Entry::cuEventDestroy), fault_in(Entry::cuModuleUnload)}));
}

TEST_F(Borrowing, TeardownReleasesNoPieceIfPoisonedOrNotCurrent) {
  EXPECT_EQ(handles_left_after([&](const Context& primary) { poison(primary); }), 2U);
  EXPECT_TRUE(made("cuDevicePrimaryCtxRelease"));
  EXPECT_EQ(handles_left_after([&](const Context&) { fail_next(Entry::cuCtxPushCurrent); }), 2U);
  EXPECT_TRUE(made("cuCtxPushCurrent cuDevicePrimaryCtxRelease"));
  EXPECT_TRUE(sunk({fault_in(Entry::cuCtxPushCurrent)}));
}

TEST_F(Borrowing, ForeignPointersAreCheckedForOwnershipAndSize) {
  const DeviceBuffer ours = must(DeviceBuffer::allocate(context, 4096));
  const DeviceBuffer theirs = must(DeviceBuffer::allocate(open(), kSize));
  const PinnedBuffer pinned = must(must(StagingPool::create(context)).take(kSize));
  const CUdeviceptr address = ours.span().address();
  EXPECT_EQ(must(context.foreign_span(address + 8, 8)).address(), address + 8);
  EXPECT_EQ(must(context.foreign_span(0, 0)).size(), 0U);
  for (const CUdeviceptr wrong :
       {address + 4090, theirs.span().address(), reinterpret_cast<CUdeviceptr>(pinned.bytes().data()),
        reinterpret_cast<CUdeviceptr>(&address)}) {
    EXPECT_THAT(context.foreign_span(wrong, 8), FailsWith(ErrorKind::invalid_argument));
  }
  EXPECT_EQ(bed.count(Entry::cuCtxSynchronize), 0U);
}

TEST_F(Borrowing, MemoryOfNoContextGoesByItsDevice) {
  const DeviceBuffer buffer = must(DeviceBuffer::allocate(context, kSize));
  for (const int device : {0, 1}) {
    answer_next(Entry::cuPointerGetAttributes, [device](Call& call, const Driver& next) {
      const CUresult code = next.invoke(call);
      *static_cast<CUcontext*>(call.argument<void**>(2)[0]) = nullptr;
      *static_cast<int*>(call.argument<void**>(2)[2]) = device;
      return code;
    });
    EXPECT_EQ(context.foreign_span(buffer.span().address(), kSize).has_value(), device == 0);
  }
}

TEST_F(Borrowing, ForeignStreamsAreCheckedForOwnershipAndNeverDestroyed) {
  const Stream ours = must(Stream::create(context));
  const Stream theirs = must(Stream::create(open()));
  bed.forget_calls();
  EXPECT_EQ(must(Stream::borrow(context, ours.handle())).handle(), ours.handle());
  EXPECT_THAT(Stream::borrow(context, theirs.handle()), FailsWith(ErrorKind::invalid_argument));
  EXPECT_THAT(Stream::borrow(context, CU_STREAM_PER_THREAD), FailsWith(ErrorKind::invalid_argument));
  for (CUstream handle : {CUstream{}, CU_STREAM_LEGACY})
    EXPECT_EQ(must(Stream::borrow(context, handle)).handle(), stream.handle());
  EXPECT_TRUE(made("cuStreamGetCtx cuStreamGetCtx"));
}

}  // namespace
}  // namespace misfire::test
