#include <elf.h>

#include <cstring>

#include "fixture.h"
#include "support/images/images.h"

namespace misfire::test {
namespace {

using Modules = Runtime;

Error cut_short() { return Error::invalid_argument("the module image is shorter than its header says"); }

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

TEST_F(Modules, AProbeTakesAbsenceAsAnAnswerAndDoesNotWait) {
  const Module module = must(Module::load(context, kAddOnePtx));
  EXPECT_FALSE(must(module.find_kernel("absent")));
  EXPECT_TRUE(made("cuModuleGetFunction"));
  EXPECT_EQ(must(module.find_kernel("add_one")).value().handle(), kernel.handle());
  for (const Entry entry : {Entry::cuModuleGetFunction, Entry::cuFuncGetParamInfo}) {
    fail_next(entry);
    EXPECT_THAT(module.find_kernel("add_one"), FailsWith(fault_in(entry)));
  }
  EXPECT_EQ(bed.count(Entry::cuCtxSynchronize), 2U);
}

TEST_F(Modules, AnImageThatIsCutShortAnywhereNeverReachesTheDriver) {
  const embedded::Wrapper wrapper{.fatbin = embedded::plain_fatbin().data()};
  for (const embedded::Image whole :
       {embedded::plain_fatbin(), embedded::zstd_fatbin(), embedded::cubin(), embedded::relocatable_cubin(),
        std::as_bytes(std::span<const embedded::Wrapper>{&wrapper, 1})}) {
    for (std::size_t bytes = 4; bytes < whole.size(); ++bytes) {
      const std::vector part(whole.begin(), whole.begin() + static_cast<std::ptrdiff_t>(bytes));
      ASSERT_EQ(error_in(status_of(Module::load(context, part))), cut_short())
          << bytes << " of " << whole.size();
    }
    EXPECT_TRUE(made(""));
    // Whether this device can run it is the driver's to say.
    EXPECT_NE(error_in(status_of(Module::load(context, whole))), cut_short());
    bed.forget_calls();
  }
}

TEST_F(Modules, NorDoesACubinWithASectionPastItsEnd) {
  std::vector image(embedded::cubin().begin(), embedded::cubin().end());
  Elf64_Ehdr header{};
  std::memcpy(&header, image.data(), sizeof header);
  const std::uint64_t huge = ~std::uint64_t{0};
  std::memcpy(
      &image.at(header.e_shoff + header.e_shstrndx * sizeof(Elf64_Shdr) + offsetof(Elf64_Shdr, sh_size)),
      &huge, sizeof huge);
  EXPECT_THAT(Module::load(context, image), FailsWith(cut_short()));
}

TEST_F(Modules, UnloadingWaitsAndLetsTheImageLoadAgain) {
  const std::string image = std::string{kAddOnePtx} + "\n";
  Module module = must(Module::load(context, image));
  const PooledBuffer buffer = must(pool.take_zeroed(kSize));
  must(stream.launch(must(module.kernel("add_one")), kShape, buffer.span()));
  bed.forget_calls();
  must(std::move(module).unload());
  EXPECT_TRUE(made("cuCtxSynchronize cuModuleUnload"));
  // NOLINTBEGIN(bugprone-use-after-move): the header says what is left
  EXPECT_EQ(module.handle(), nullptr);
  EXPECT_THAT(module.kernel("add_one"), FailsWith(ErrorKind::invalid_argument));
  EXPECT_THAT(std::move(module).unload(), FailsWith(ErrorKind::invalid_argument));
  // NOLINTEND(bugprone-use-after-move)
  must(Module::load(context, image));
  EXPECT_TRUE(made("cuModuleLoadData"));
}

TEST_F(Modules, UnloadingIsRefusedWhileAKernelOrAnotherHandleLives) {
  const std::string image = std::string{kAddOnePtx} + "\n";
  const Module other_handle = must(Module::load(context, image));
  bed.forget_calls();
  EXPECT_THAT(must(Module::load(context, image)).unload(), FailsWith(ErrorKind::invalid_argument));
  EXPECT_THAT(must(Module::load(context, kAddOnePtx)).unload(), FailsWith(ErrorKind::invalid_argument));
  EXPECT_TRUE(made(""));
}

TEST_F(Modules, AFailedUnloadOrAFailedWaitBeforeItPoisons) {
  for (const Entry entry : {Entry::cuCtxSynchronize, Entry::cuModuleUnload}) {
    const Context doomed = open();
    fail_next(entry);
    EXPECT_THAT(must(Module::load(doomed, kAddOnePtx)).unload(), FailsWith(fault_in(entry)));
    EXPECT_EQ(doomed.poison_cause(), fault_in(entry));
  }
  EXPECT_EQ(bed.count(Entry::cuModuleUnload), 1U);
}

TEST_F(Modules, AnEmptyImageOrANullNameNeverReachesTheDriver) {
  EXPECT_THAT(Module::load(context, ""), FailsWith(ErrorKind::invalid_argument));
  EXPECT_THAT(must(Module::load(context, kAddOnePtx)).kernel(nullptr),
              FailsWith(ErrorKind::invalid_argument));
  EXPECT_TRUE(made(""));
}

}  // namespace
}  // namespace misfire::test
