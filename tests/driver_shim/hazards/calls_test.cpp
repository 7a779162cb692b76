// What is and is not a finding about handles and contexts.
#include "checked_gpu.h"

#include <thread>

namespace misfire {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Calls : public testing::Test, public CheckedGpu {};

TEST_F(Calls, ADestroyedHandleShowsItsWholeLife) {
  ok(cu.cuStreamDestroy(one));
  EXPECT_NE(cu.cuStreamSynchronize(one), CUDA_SUCCESS);
  EXPECT_NE(cu.cuStreamDestroy(one), CUDA_SUCCESS);
  EXPECT_THAT(
      findings(),
      ElementsAre("stale-handle: created cuStreamCreate, released cuStreamDestroy, used cuStreamSynchronize",
                  "double-free: created cuStreamCreate, released cuStreamDestroy, repeated cuStreamDestroy"));
}

TEST_F(Calls, ASecondFreeIsKnownEvenIfMemoryWasAllocatedInBetween) {
  unsigned* first = pinned();
  ok(cu.cuMemFreeHost(first));
  EXPECT_NE(pinned(), first);
  EXPECT_NE(cu.cuMemFreeHost(first), CUDA_SUCCESS);
  ok(cu.cuMemFreeAsync(buffer, one));
  EXPECT_NE(cu.cuMemFree(buffer), CUDA_SUCCESS);
  EXPECT_THAT(
      findings(),
      ElementsAre("double-free: created cuMemAllocHost, released cuMemFreeHost, repeated cuMemFreeHost",
                  "double-free: created cuMemAlloc, released cuMemFreeAsync, repeated cuMemFree"));
}

TEST_F(Calls, MemoryEndsWithItsContext) {
  ok(cu.cuCtxDestroy(context));
  EXPECT_NE(cu.cuMemFree(buffer), CUDA_SUCCESS);
  EXPECT_THAT(findings_so_far(),
              ElementsAre("stale-handle: created cuMemAlloc, released cuCtxDestroy, repeated cuMemFree"));
}

TEST_F(Calls, APrimaryContextCannotBeReleasedOnceTooOften) {
  CUcontext primary = nullptr;
  ok(cu.cuDevicePrimaryCtxRetain(&primary, 0));
  ok(cu.cuDevicePrimaryCtxRelease(0));
  EXPECT_NE(cu.cuDevicePrimaryCtxRelease(0), CUDA_SUCCESS);
  EXPECT_THAT(findings(), ElementsAre(testing::StartsWith("double-free: created cuDevicePrimaryCtxRetain")));
}

TEST_F(Calls, AReleaseOrAPopThatWasReportedAsFailedMayBeTriedAgain) {
  const Driver faulty = failing("cuMemFree,cuStreamDestroy,cuCtxPopCurrent:error=999:effect=after");
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_EQ(faulty.cuMemFree(buffer) == CUDA_ERROR_UNKNOWN, attempt == 0);
    EXPECT_EQ(faulty.cuStreamDestroy(one) == CUDA_ERROR_UNKNOWN, attempt == 0);
    EXPECT_EQ(faulty.cuCtxPopCurrent(nullptr) == CUDA_ERROR_UNKNOWN, attempt == 0);
  }
  EXPECT_THAT(findings(), IsEmpty());
}

TEST_F(Calls, QuestionsThatAreExpectedToFailAreNoFindings) {
  CUdevice device = 0;
  unsigned number = 0;
  std::size_t bytes = 0;
  ok(cu.cuCtxDestroy(context));
  EXPECT_NE(cu.cuCtxGetDevice(&device), CUDA_SUCCESS);
  EXPECT_NE(cu.cuMemGetInfo(&bytes, &bytes), CUDA_SUCCESS);
  EXPECT_NE(cu.cuCtxGetApiVersion(context, &number), CUDA_SUCCESS);
  EXPECT_NE(cu.cuPointerGetAttribute(&number, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, buffer), CUDA_SUCCESS);
  EXPECT_NE(cu.cuEventDestroy(nullptr), CUDA_SUCCESS);
  EXPECT_THAT(findings_so_far(), IsEmpty());
}

TEST_F(Calls, WorkNeedsAContext) {
  ok(cu.cuCtxPopCurrent(nullptr));
  EXPECT_NE(cu.cuMemAlloc(&buffer, 1), CUDA_SUCCESS);
  EXPECT_THAT(findings(), ElementsAre("no-context: popped cuCtxPopCurrent, attempted cuMemAlloc"));
}

TEST_F(Calls, APushNeedsAnAttemptAtItsPopUnlessTheProgramFails) {
  ok(cu.cuCtxPushCurrent(context));
  EXPECT_EQ(failing("cuCtxPopCurrent:error=999").cuCtxPopCurrent(nullptr), CUDA_ERROR_UNKNOWN);
  std::jthread{[&] { ok(cu.cuCtxPushCurrent(context)); }}.join();
  EXPECT_THAT(findings(), IsEmpty());

  ok(cu.cuCtxPushCurrent(context));
  fake.shut_down(false);
  EXPECT_THAT(findings_so_far(), IsEmpty());
  fake.shut_down(true);
  EXPECT_THAT(findings_so_far(), ElementsAre("context-stack: pushed cuCtxPushCurrent"));
}

TEST_F(Calls, DestroyingAContextPopsItOnlyOnce) {
  CUcontext other = nullptr;
  ok(cu.cuCtxCreate(&other, nullptr, 0, 0));
  ok(cu.cuCtxPopCurrent(nullptr));
  ok(cu.cuCtxPushCurrent(other));
  ok(cu.cuCtxDestroy(other));
  EXPECT_THAT(findings(), IsEmpty());
  ok(cu.cuCtxPushCurrent(context));
  ok(cu.cuCtxDestroy(context));
  EXPECT_THAT(findings_so_far(), ElementsAre("context-stack: pushed cuCtxPushCurrent"));
}

}  // namespace
}  // namespace misfire
