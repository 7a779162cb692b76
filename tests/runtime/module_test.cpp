#include "fixture.h"

namespace misfire::test {
namespace {

using Modules = Runtime;

TEST_F(Modules, LoadOnceForEachImageAndContext) {
  CUmodule first = must(Module::load(context, std::string{kAddOnePtx})).handle();
  EXPECT_TRUE(made(""));
  std::string of_the_same_size{kAddOnePtx};
  of_the_same_size.front() = ' ';
  EXPECT_NE(must(Module::load(context, of_the_same_size)).handle(), first);
  must(Module::load(open(), kAddOnePtx));
  EXPECT_EQ(bed.count(Entry::cuModuleLoadData), 2U);
}

TEST_F(Modules, ARejectedImageIsWaitedForAndLeavesTheContextHealthy) {
  for (const CUresult code : {CUDA_ERROR_INVALID_IMAGE, CUDA_ERROR_NO_BINARY_FOR_GPU, CUDA_ERROR_INVALID_PTX,
                              CUDA_ERROR_UNSUPPORTED_PTX_VERSION}) {
    fail_next(Entry::cuModuleLoadData, code);
    EXPECT_THAT(Module::load(context, "image"), FailsWith(fault_in(Entry::cuModuleLoadData, code)));
    EXPECT_TRUE(made("cuModuleLoadData cuCtxSynchronize"));
  }
  EXPECT_THAT(Module::load(context, "not an image"), FailsWith(ErrorKind::driver));
  EXPECT_FALSE(context.is_poisoned());
}

TEST_F(Modules, ARejectedImagePoisonsAStrictContext) {
  const Context strict = open({.strict = true});
  fail_next(Entry::cuModuleLoadData, CUDA_ERROR_INVALID_PTX);
  EXPECT_THAT(Module::load(strict, kAddOnePtx), FailsWith(CUDA_ERROR_INVALID_PTX));
  EXPECT_EQ(strict.poison_cause(), fault_in(Entry::cuModuleLoadData, CUDA_ERROR_INVALID_PTX));
}

TEST_F(Modules, AMissingKernelIsNamedAndDoesNotPoison) {
  EXPECT_THAT(must(Module::load(context, kAddOnePtx)).kernel("absent"),
              FailsWith(Error::driver(Entry::cuModuleGetFunction, CUDA_ERROR_NOT_FOUND, "absent")));
  EXPECT_TRUE(made("cuModuleGetFunction cuCtxSynchronize"));
  EXPECT_FALSE(context.is_poisoned());
}

TEST_F(Modules, AnEmptyImageOrANullNameNeverReachesTheDriver) {
  EXPECT_THAT(Module::load(context, ""), FailsWith(ErrorKind::invalid_argument));
  EXPECT_THAT(must(Module::load(context, kAddOnePtx)).kernel(nullptr),
              FailsWith(ErrorKind::invalid_argument));
  EXPECT_TRUE(made(""));
}

}  // namespace
}  // namespace misfire::test
