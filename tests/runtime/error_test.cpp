#include "fixture.h"

namespace misfire::test {
namespace {

TEST(Errors, TellTheWholeStoryInOneLine) {
  const std::string wait = "Driver(cuCtxSynchronize returned " + describe(CUDA_ERROR_UNKNOWN) + ")";
  const std::string status = "KernelStatus(add_one reported status 3)";
  const std::pair<Error, std::string> cases[] = {
      {Error::unavailable("no GPU"), "Unavailable(no GPU)"},
      {failed_wait(), wait},
      {Error::driver(Entry::cuInit, CUDA_ERROR_UNKNOWN, "why"),
       "Driver(cuInit returned " + describe(CUDA_ERROR_UNKNOWN) + ": why)"},
      {Error::invalid_argument("why"), "InvalidArgument(why)"},
      {Error::output_too_small(8, 4), "OutputTooSmall(8 bytes do not fit in 4)"},
      {Error::length_too_large(8, 4), "LengthTooLarge(8 elements of 4 bytes)"},
      {Error::host_allocation_failed(), "HostAllocationFailed"},
      {refusal(), "StatePoisoned(" + wait + ")"},
      {Error::internal_invariant("why"), "InternalInvariant(why)"},
      {callers_error(), status},
      {Error::completion_failed(callers_error(), failed_wait()),
       "CompletionFailed(" + status + ", then " + wait + ")"},
      {Error::resource_release_failed(callers_error(), failed_wait()),
       "ResourceReleaseFailed(" + status + ", then " + wait + ")"}};
  for (const auto& [error, message] : cases) EXPECT_EQ(testing::PrintToString(error), message);
}

TEST(Errors, CompoundsHoldBothHalvesAndNest) {
  const Error inner = Error::completion_failed(callers_error(), failed_wait());
  const Error outer = Error::resource_release_failed(inner, fault_in(Entry::cuMemFree));
  EXPECT_EQ(*outer.primary(), inner);
  EXPECT_EQ(*outer.primary()->secondary(), failed_wait());
  EXPECT_TRUE(outer.secondary()->call() == "cuMemFree");
  EXPECT_EQ(outer.root().status(), 3U);
  EXPECT_EQ(outer.status(), 0U);
  EXPECT_TRUE(outer.call().empty());
}

TEST(Errors, AreEqualOnlyIfEveryPartIs) {
  const Error errors[] = {callers_error(),
                          Error::kernel_status("add_one", 4),
                          Error::kernel_status("other", 3),
                          failed_wait(),
                          fault_in(Entry::cuMemFree),
                          fault_in(Entry::cuMemFree, CUDA_ERROR_INVALID_VALUE),
                          Error::output_too_small(8, 4),
                          Error::output_too_small(8, 5),
                          refusal(),
                          refusal(callers_error()),
                          Error::completion_failed(callers_error(), failed_wait()),
                          Error::completion_failed(callers_error(), refusal())};
  for (const Error& one : errors) {
    for (const Error& other : errors) EXPECT_EQ(one == other, &one == &other) << one << " and " << other;
  }
}

TEST(Errors, UncertainCompletionNeverLosesThePrimaryError) {
  const std::pair<Error, bool> stands_alone[] = {
      {failed_wait(), true},
      {refusal(), true},
      {Error::completion_failed(callers_error(), failed_wait()), true},
      {Error::resource_release_failed(callers_error(), failed_wait()), true},
      {callers_error(), false},
      {Error::unavailable("why"), false},
      {Error::invalid_argument("why"), false},
      {Error::output_too_small(8, 4), false},
      {Error::length_too_large(8, 4), false},
      {Error::host_allocation_failed(), false},
      {null_handle(), false}};
  for (const auto& [primary, alone] : stands_alone) {
    EXPECT_EQ(select_uncertain_completion(primary, failed_wait()),
              Error::completion_failed(primary, failed_wait()));
    EXPECT_EQ(select_uncertain_completion(primary, std::nullopt), alone ? primary : refusal(primary));
  }
}

TEST(Errors, ASizeThatOverflowsIsTooLarge) {
  EXPECT_EQ(must(checked_bytes(SIZE_MAX / 4, 4)), SIZE_MAX - 3);
  EXPECT_THAT(checked_bytes(SIZE_MAX / 4 + 1, 4), FailsWith(Error::length_too_large(SIZE_MAX / 4 + 1, 4)));
}

}  // namespace
}  // namespace misfire::test
