#include "fixture.h"

namespace misfire::test {
namespace {

using Contexts = Runtime;

TEST_F(Contexts, AFailedWaitPoisonsWithNoSecondWait) {
  fail_next_wait();
  EXPECT_THAT(context.synchronize(), FailsWith(failed_wait()));
  EXPECT_THAT(context.synchronize(), FailsWith(refusal()));
  EXPECT_TRUE(made("cuCtxSynchronize"));
}

TEST_F(Contexts, ADeviceFaultSurfacesAtTheWait) {
  bed.inject("cuLaunchKernel:error=illegal_address:effect=deferred");
  {
    const PooledBuffer buffer = busy_buffer();
    EXPECT_THAT(stream.synchronize(), FailsWith(ErrorKind::completion_failed));
  }
  EXPECT_THAT(pool.take(kSize), FailsWith(CUDA_ERROR_ILLEGAL_ADDRESS));
  EXPECT_TRUE(keeps({.buffers = 1, .bytes = kSize}));
}

TEST_F(Contexts, SynchronizeThenErrorSelectsByTheOutcomeOfItsOneWait) {
  EXPECT_EQ(context.synchronize_then_error(callers_error()), callers_error());
  EXPECT_TRUE(made("cuCtxSynchronize"));
  fail_next_wait();
  EXPECT_EQ(context.synchronize_then_error(callers_error()),
            Error::completion_failed(callers_error(), failed_wait()));
  EXPECT_TRUE(made("cuCtxSynchronize"));
  EXPECT_EQ(context.synchronize_then_error(callers_error()), refusal(callers_error()));
  EXPECT_EQ(context.synchronize_then_error(fault_in(Entry::cuMemFree)), fault_in(Entry::cuMemFree));
  EXPECT_TRUE(made(""));
}

TEST_F(Contexts, AFailedBindMakesCompletionUncertain) {
  fail_next(Entry::cuCtxSetCurrent);
  EXPECT_EQ(context.synchronize_then_error(callers_error()),
            Error::completion_failed(callers_error(), fault_in(Entry::cuCtxSetCurrent)));
  EXPECT_TRUE(made(""));
}

TEST_F(Contexts, ACallWithoutAWrapperIsTreatedAsItsClassSays) {
  for (const auto operation :
       {OperationClass::recoverable, OperationClass::blocking, OperationClass::stateful}) {
    EXPECT_THAT(
        context.call(operation, Entry::cuStreamQuery, [](const Driver&) { return CUDA_ERROR_UNKNOWN; }),
        FailsWith(fault_in(Entry::cuStreamQuery)));
    EXPECT_TRUE(made("cuCtxSynchronize"));
    EXPECT_EQ(context.is_poisoned(), operation == OperationClass::stateful);
  }
}

TEST_F(Contexts, EachCallMakesItsOwnContextCurrent) {
  const Context other = open();
  for (const Context& each : {context, other}) {
    CUcontext current = nullptr;
    must(each.call(OperationClass::recoverable, Entry::cuCtxGetCurrent,
                   [&](const Driver& cu) { return cu.cuCtxGetCurrent(&current); }));
    EXPECT_EQ(current, each.handle());
  }
}

TEST_F(Contexts, ACallFromInsideACallPoisonsAndTheFirstCauseIsKept) {
  const Error nested = Error::internal_invariant("the runtime was called inside a driver call");
  EXPECT_THAT(context.call(OperationClass::stateful, Entry::cuMemFree,
                           [&](const Driver&) {
                             EXPECT_THAT(context.synchronize(), FailsWith(refusal(nested)));
                             return CUDA_ERROR_UNKNOWN;
                           }),
              FailsWith(fault_in(Entry::cuMemFree)));
  EXPECT_THAT(context.synchronize(), FailsWith(refusal(nested)));
}

TEST_F(Contexts, AMissingLibraryDeviceOrSymbolIsUnavailable) {
  EXPECT_THAT(open_driver({.library = "/nonexistent/libcuda.so.1"}), FailsWith(ErrorKind::unavailable));
  EXPECT_THAT(Context::create(driver, {.device = 99}), FailsWith(ErrorKind::unavailable));
  const std::tuple<Entry, CUresult, ErrorKind> cases[] = {
      {Entry::cuInit, CUDA_ERROR_NO_DEVICE, ErrorKind::unavailable},
      {Entry::cuInit, CUDA_ERROR_STUB_LIBRARY, ErrorKind::unavailable},
      {Entry::cuCtxCreate, CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER, ErrorKind::unavailable},
      {Entry::cuInit, CUDA_ERROR_UNKNOWN, ErrorKind::driver},
      {Entry::cuDeviceGet, CUDA_ERROR_UNKNOWN, ErrorKind::driver},
      {Entry::cuCtxCreate, CUDA_ERROR_OUT_OF_MEMORY, ErrorKind::driver}};
  for (const auto& [entry, code, kind] : cases) {
    fail_next(entry, code);
    const Status opened = status_of(Context::create(driver));
    EXPECT_THAT(opened, FailsWith(kind));
    EXPECT_THAT(opened, FailsWith(code));
  }
}

TEST_F(Contexts, ANullContextOrNullHostMemoryIsRefused) {
  EXPECT_THAT(Context::create(driver, {.host_memory = nullptr}), FailsWith(ErrorKind::invalid_argument));
  answer_next(Entry::cuCtxCreate, [](Call&, const Driver&) { return CUDA_SUCCESS; });
  EXPECT_THAT(Context::create(driver), FailsWith(null_handle()));
  EXPECT_TRUE(made("cuInit cuDeviceGet"));
}

}  // namespace
}  // namespace misfire::test
