#include <gtest/gtest-spi.h>
#include <misfire/runtime/error.h>
#include <misfire/testing/matchers.h>

namespace misfire::test {
namespace {

using testing::Not;

Status failed_twice() {
  return fail(Error::completion_failed(Error::driver(Entry::cuLaunchKernel, CUDA_ERROR_INVALID_VALUE),
                                       Error::driver(Entry::cuCtxSynchronize, CUDA_ERROR_UNKNOWN)));
}

TEST(FailsWith, ACodeMeansWhatWentWrongFirst) {
  EXPECT_THAT(failed_twice(), FailsWith(CUDA_ERROR_INVALID_VALUE));
  EXPECT_THAT(failed_twice().error(), FailsWith(CUDA_ERROR_INVALID_VALUE));
  EXPECT_THAT(failed_twice(), Not(FailsWith(CUDA_ERROR_UNKNOWN)));
  EXPECT_THAT(Status{}, Not(FailsWith(CUDA_ERROR_UNKNOWN)));
  EXPECT_THAT(CUDA_ERROR_UNKNOWN, FailsWith(CUDA_ERROR_UNKNOWN));
  EXPECT_THAT(CUDA_SUCCESS, Not(FailsWith(CUDA_SUCCESS)));
}

TEST(FailsWith, TakesAKindAnErrorOrAMatcher) {
  EXPECT_THAT(failed_twice(), FailsWith(ErrorKind::completion_failed));
  EXPECT_THAT(failed_twice(), Not(FailsWith(ErrorKind::driver)));
  EXPECT_THAT(failed_twice(), FailsWith(failed_twice().error()));
  EXPECT_THAT(failed_twice(), Not(FailsWith(failed_twice().error().root())));
  EXPECT_THAT(failed_twice(),
              FailsWith(testing::Property(&Error::message, testing::HasSubstr("cuCtxSynchronize"))));
}

TEST(Matchers, SayWhatTheySawInWords) {
  EXPECT_NONFATAL_FAILURE(EXPECT_THAT(failed_twice(), Succeeds()),
                          "the error CompletionFailed(Driver(cuLaunchKernel");
  EXPECT_NONFATAL_FAILURE(EXPECT_THAT(Result<int>{4}, FailsWith(ErrorKind::driver)),
                          "fails with Driver\n  Actual: the value 4");
  EXPECT_NONFATAL_FAILURE(EXPECT_THAT(CUDA_ERROR_NOT_READY, Succeeds()), "CUDA_ERROR_NOT_READY (600)");
  const std::vector<Finding> findings{{FindingKind::leak, "a stream"}};
  EXPECT_NONFATAL_FAILURE(EXPECT_THAT(findings, HasNoFindings()), "leak: a stream");
  EXPECT_NONFATAL_FAILURE(EXPECT_THAT(findings, HasFinding(FindingKind::race)), "has a finding of kind race");
}

}  // namespace
}  // namespace misfire::test
