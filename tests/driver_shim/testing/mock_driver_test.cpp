#include <gtest/gtest-spi.h>
#include <misfire/testing.h>

#include "programs.h"

namespace misfire::test {
namespace {

using testing::_;
using testing::DoAll;
using testing::Return;
using testing::SetArgPointee;

TEST(MockDriver, ChecksASequenceWhileTheFakeDoesTheWork) {
  MockDriver mock;
  const testing::InSequence in_order;
  EXPECT_CALL(mock, cuMemAlloc(_, 4));
  EXPECT_CALL(mock, cuMemsetD32(_, 7, 1));
  EXPECT_CALL(mock, cuMemFree);
  EXPECT_EQ(fill_and_read(mock.driver()), 7U);
}

TEST(MockDriver, AnswersInTheFakesPlace) {
  MockDriver mock;
  EXPECT_CALL(mock, cuDriverGetVersion)
      .WillOnce(DoAll(SetArgPointee<0>(11020), Return(CUDA_SUCCESS)))
      .WillOnce([](int*) { return CUDA_ERROR_UNKNOWN; })
      .WillOnce(PassOn());
  int version = 0;
  EXPECT_THAT(mock.driver().cuDriverGetVersion(&version), Succeeds());
  EXPECT_EQ(version, 11020);
  EXPECT_THAT(mock.driver().cuDriverGetVersion(&version), FailsWith(CUDA_ERROR_UNKNOWN));
  EXPECT_THAT(mock.driver().cuDriverGetVersion(&version), Succeeds());
  EXPECT_EQ(version, 13000);
}

TEST(MockDriver, TakesADefaultActionAndACallWithoutArguments) {
  testing::NiceMock<MockDriver> mock;
  ON_CALL(mock, cuCtxSynchronize()).WillByDefault(Return(CUDA_ERROR_LAUNCH_TIMEOUT));
  EXPECT_THAT(mock.driver().cuCtxSynchronize(), FailsWith(CUDA_ERROR_LAUNCH_TIMEOUT));
  testing::Mock::VerifyAndClear(&mock);
  EXPECT_THAT(mock.driver().cuCtxSynchronize(), FailsWith(CUDA_ERROR_NOT_INITIALIZED));
}

void expect_a_call_that_never_comes() {
  MockDriver mock;
  EXPECT_CALL(mock, cuMemFreeHost);
}

void make_a_forbidden_call() {
  MockDriver mock;
  EXPECT_CALL(mock, cuInit).Times(0);
  (void)mock.driver().cuInit(0);
}

TEST(MockDriver, FailsATestByTheCallsName) {
  EXPECT_NONFATAL_FAILURE(expect_a_call_that_never_comes(), "cuMemFreeHost");
  EXPECT_NONFATAL_FAILURE(make_a_forbidden_call(), "Function call: cuInit(0)");
}

TEST(MockDriver, LeavesItsTableWorking) {
  const Driver driver = [] {
    testing::NiceMock<MockDriver> mock;
    ON_CALL(mock, cuInit).WillByDefault(Return(CUDA_ERROR_UNKNOWN));
    return mock.driver();
  }();
  EXPECT_EQ(fill_and_read(driver), 7U);
}

}  // namespace
}  // namespace misfire::test
