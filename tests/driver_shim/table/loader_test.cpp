#include <gmock/gmock.h>
#include <misfire/loader.h>

#include "old_driver.h"

namespace misfire::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

void expect_load_error(const std::string& library, LoadError::Reason reason, const std::string& cause) {
  const auto driver = load_driver({library});
  ASSERT_FALSE(driver);
  EXPECT_EQ(driver.error().reason, reason);
  EXPECT_THAT(driver.error().message, AllOf(HasSubstr(library), HasSubstr(cause)));
}

TEST(Loader, NamesALibraryThatIsNotThere) {
  expect_load_error("libno-such-driver.so.1", LoadError::Reason::no_library, "No such file");
}

TEST(Loader, RefusesAnEmptyName) { expect_load_error("", LoadError::Reason::no_library, "empty"); }

TEST(Loader, RefusesALibraryThatIsNoDriver) {
  expect_load_error("libm.so.6", LoadError::Reason::not_a_driver, "cuInit");
}

TEST(Loader, RecognisesTheLinkTimeStub) {
  expect_load_error(STUB_DRIVER, LoadError::Reason::stub_library, "link-time stub");
}

TEST(Loader, SaysWhenThereIsNoDevice) {
  expect_load_error(DEVICELESS_DRIVER, LoadError::Reason::no_device, "no CUDA device");
  expect_load_error(EMPTY_DRIVER, LoadError::Reason::no_device, "no CUDA device");
}

TEST(Loader, NamesTheCodeOfAnyOtherFailedStart) {
  expect_load_error(BROKEN_DRIVER, LoadError::Reason::init_failed, "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH (803)");
}

TEST(Loader, CanLeaveInitialisationToTheCaller) {
  const auto driver = load_driver({.library = DEVICELESS_DRIVER, .initialize = false});
  ASSERT_TRUE(driver);
  EXPECT_EQ(driver->cuInit(0), CUDA_ERROR_NO_DEVICE);
}

TEST(Loader, AMissingSymbolFailsWhenCalledAndIsNamed) {
  const Driver driver = old_driver();
  CUdeviceptr pointer = 1;
  const CUresult code = driver.cuMemAllocAsync(&pointer, 16, nullptr);
  EXPECT_EQ(code, CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER);
  EXPECT_EQ(pointer, 0U);
  EXPECT_THAT(driver.hooks().explain(Entry::cuMemAllocAsync, code),
              HasSubstr("has no symbol cuMemAllocAsync, which needs a driver for CUDA 11.2 or later"));
  EXPECT_EQ(driver.hooks().explain(Entry::cuInit, CUDA_ERROR_UNKNOWN), "");
}

TEST(Loader, PassesEveryArgumentInOrder) {
  unsigned echo[7] = {};
  void* parameters[] = {echo};
  ASSERT_EQ(old_driver().cuLaunchKernel(nullptr, 1, 2, 3, 4, 5, 6, 7, nullptr, parameters, nullptr),
            CUDA_SUCCESS);
  EXPECT_THAT(echo, ElementsAre(1, 2, 3, 4, 5, 6, 7));
}

TEST(Loader, TwoLoadsOfOneLibraryAreOneDriver) {
  const Driver other = load_driver({.library = EMPTY_DRIVER, .initialize = false}).value();
  EXPECT_EQ(old_driver().hooks().identity(), old_driver().hooks().identity());
  EXPECT_NE(old_driver().hooks().identity(), other.hooks().identity());
}

}  // namespace
}  // namespace misfire::test
