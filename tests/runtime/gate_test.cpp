#include "fixture.h"

namespace misfire::test {
namespace {

/// One way to make the runtime call an entry point.
struct GateCase {
  Entry entry;
  bool is_stateful;
};

void PrintTo(const GateCase& tested, std::ostream* stream) { *stream << info(tested.entry).name; }

class EveryCall : public Runtime, public testing::WithParamInterface<GateCase> {
 protected:
  EveryCall() {
    must(own.fill(doomed.span(), std::byte{0}));
    must(own.record(start));
    must(own.record(event));
    must(own.synchronize());
    bed.forget_calls();
  }

  Status provoke() {
    switch (entry) {
      case Entry::cuLaunchKernel: return add_one(own, doomed.span());
      case Entry::cuMemsetD8Async: return own.fill(doomed.span(), std::byte{1});
      case Entry::cuMemcpyDtoDAsync: return own.copy(other.span(), doomed.span());
      case Entry::cuMemcpyHtoDAsync: return own.upload_async(doomed.span(), pinned);
      case Entry::cuMemcpyDtoHAsync: return own.download_async(pinned, doomed.span());
      case Entry::cuEventRecord: return own.record(event);
      case Entry::cuStreamWaitEvent: return stream.follow(event);
      case Entry::cuEventSynchronize: return event.synchronize();
      case Entry::cuStreamSynchronize: return own.synchronize();
      case Entry::cuEventQuery: return status_of(event.is_complete());
      case Entry::cuStreamQuery: return status_of(own.is_idle());
      case Entry::cuEventElapsedTime: return status_of(event.elapsed_since(start));
      case Entry::cuModuleGetFunction: return status_of(code.kernel("add_one"));
      case Entry::cuStreamGetCtx: return status_of(Stream::borrow(context, own.handle()));
      case Entry::cuPointerGetAttributes:
        return status_of(context.foreign_span(other.span().address(), kSize));
      case Entry::cuMemAlloc: return status_of(pool.take(kSize));
      case Entry::cuMemHostAlloc: return status_of(staging.take(kSize));
      case Entry::cuMemFree: return std::move(doomed).free();
      case Entry::cuStreamCreate: return status_of(Stream::create(context));
      case Entry::cuStreamCreateWithPriority: return status_of(Stream::create_with_priority(context, -1));
      case Entry::cuStreamGetPriority: return status_of(own.priority());
      case Entry::cuCtxGetStreamPriorityRange: return status_of(Stream::priority_range(context));
      case Entry::cuEventCreate: return status_of(Event::create(context));
      case Entry::cuModuleLoadData: return status_of(Module::load(context, std::string{kAddOnePtx} + "\n"));
      default: throw std::logic_error{"no way to provoke this call"};
    }
  }

  const Entry entry = GetParam().entry;
  const std::string name{info(entry).name};
  const Stream own = must(Stream::create(context));
  const Module code = must(Module::load(context, kAddOnePtx));
  const StagingPool staging = must(StagingPool::create(context));
  PinnedBuffer pinned = must(staging.take(kSize));
  DeviceBuffer doomed = must(DeviceBuffer::allocate(context, kSize));
  const DeviceBuffer other = must(DeviceBuffer::allocate(context, kSize));
  Event start = must(Event::create(context, Timing::on));
  Event event = must(Event::create(context, Timing::on));
};

TEST_P(EveryCall, WaitsOnceAfterAFailureAndPoisonsOnlyIfStateful) {
  fail_next(entry);
  EXPECT_THAT(provoke(), FailsWith(fault_in(entry)));
  EXPECT_TRUE(made(name + " cuCtxSynchronize"));
  EXPECT_EQ(context.poison_cause(), GetParam().is_stateful ? std::optional{fault_in(entry)} : std::nullopt);
  if (!GetParam().is_stateful) {
    EXPECT_THAT(provoke(), Succeeds());
  }
}

// The cause shows when the context was poisoned: before the wait, or by it.
TEST_P(EveryCall, GivesBothErrorsAndPoisonsIfThatWaitFails) {
  const Error both = Error::completion_failed(fault_in(entry), failed_wait());
  fail_next(entry);
  fail_next_wait();
  EXPECT_THAT(provoke(), FailsWith(both));
  EXPECT_TRUE(made(name + " cuCtxSynchronize"));
  EXPECT_EQ(context.poison_cause(), GetParam().is_stateful ? fault_in(entry) : both);
}

TEST_P(EveryCall, NeverReachesTheDriverOncePoisoned) {
  poison(context);
  EXPECT_THAT(provoke(), FailsWith(refusal()));
  EXPECT_TRUE(bed.calls().empty());
}

TEST_P(EveryCall, PoisonsWithoutWaitingIfTheContextCannotBeMadeCurrent) {
  fail_next(Entry::cuCtxSetCurrent);
  EXPECT_THAT(provoke(), FailsWith(fault_in(Entry::cuCtxSetCurrent)));
  EXPECT_TRUE(made(""));
  EXPECT_EQ(context.poison_cause(), fault_in(Entry::cuCtxSetCurrent));
}

TEST_P(EveryCall, PoisonsWithoutWaitingIfAnExceptionEscapes) {
  throw_from_next(entry);
  EXPECT_THROW((void)provoke(), std::domain_error);
  EXPECT_TRUE(made(""));
  EXPECT_EQ(context.poison_cause(), escaped_exception());
  EXPECT_EQ(context.quarantine().totals().buffers, entry == Entry::cuMemFree ? 1U : 0U);
}

constexpr GateCase kGateCases[] = {{Entry::cuStreamCreateWithPriority, true},
                                   {Entry::cuStreamGetPriority, false},
                                   {Entry::cuCtxGetStreamPriorityRange, false},
                                   {Entry::cuLaunchKernel, false},
                                   {Entry::cuMemsetD8Async, false},
                                   {Entry::cuMemcpyDtoDAsync, false},
                                   {Entry::cuMemcpyHtoDAsync, false},
                                   {Entry::cuMemcpyDtoHAsync, false},
                                   {Entry::cuEventRecord, false},
                                   {Entry::cuStreamWaitEvent, false},
                                   {Entry::cuEventSynchronize, false},
                                   {Entry::cuStreamSynchronize, false},
                                   {Entry::cuEventQuery, false},
                                   {Entry::cuStreamQuery, false},
                                   {Entry::cuEventElapsedTime, false},
                                   {Entry::cuModuleGetFunction, false},
                                   {Entry::cuStreamGetCtx, false},
                                   {Entry::cuPointerGetAttributes, false},
                                   {Entry::cuMemAlloc, true},
                                   {Entry::cuMemHostAlloc, true},
                                   {Entry::cuMemFree, true},
                                   {Entry::cuStreamCreate, true},
                                   {Entry::cuEventCreate, true},
                                   {Entry::cuModuleLoadData, true}};

INSTANTIATE_TEST_SUITE_P(Gate, EveryCall, testing::ValuesIn(kGateCases), testing::PrintToStringParamName());

class EveryHandle : public EveryCall {};

TEST_P(EveryHandle, CountsSuccessWithANullHandleAsAFailure) {
  answer_next(entry, [](Call&, const Driver&) { return CUDA_SUCCESS; });
  EXPECT_THAT(provoke(), FailsWith(null_handle()));
  EXPECT_TRUE(made("cuCtxSynchronize"));
  EXPECT_EQ(context.poison_cause(), GetParam().is_stateful ? std::optional{null_handle()} : std::nullopt);
}

constexpr GateCase kHandleCases[] = {{Entry::cuMemAlloc, true},       {Entry::cuMemHostAlloc, true},
                                     {Entry::cuStreamCreate, true},   {Entry::cuEventCreate, true},
                                     {Entry::cuModuleLoadData, true}, {Entry::cuModuleGetFunction, false}};

INSTANTIATE_TEST_SUITE_P(Gate, EveryHandle, testing::ValuesIn(kHandleCases),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace misfire::test
