#include "fixture.h"

namespace misfire::cli {
namespace {

using testing::HasSubstr;
using DropIn = Command;

TEST_F(DropIn, ServesEachVersionOfEachEntryPointAsARealDriverDid) {
  EXPECT_EQ(run({}, {"entry_points", MISFIRE_TEST_DATA "/entry_points.tsv"}).output, "670 rows\n");
}

TEST_F(DropIn, ExportsOnlyTheDriversFunctions) {
  const Result symbols =
      shell("nm -D --defined-only '" MISFIRE_BIN "/../lib/misfire/libcuda.so.1' | cut -c 18-21 | sort -u");
  EXPECT_EQ(symbols.output, "T cu\n");
}

TEST_F(DropIn, InjectsHoweverAFunctionWasFound) {
  EXPECT_EQ(run({"--inject", "cuInit:error=100"}, {"init_three_ways"}).output, "100 100 100 ");
  environment.emplace_back("LD_LIBRARY_PATH=" MISFIRE_MOCK_DRIVER);
  EXPECT_EQ(run({"--driver", "real", "--inject", "cuInit:error=100:when=2+"}, {"init_three_ways"}).output,
            "0 100 100 ");
}

TEST_F(DropIn, MakesLinksAtRunTimeKeepTheirPtxOnTheFakeOnly) {
  const auto options_seen = [&](const Words& options, const char* scope, const char* given) {
    return run(options, {"links_at_run_time", MISFIRE_MOCK_JIT_LINK, scope, given}).output;
  };
  EXPECT_EQ(options_seen({}, "global", "-arch=sm_90"), "-arch=sm_90 -lineinfo 0");
  EXPECT_EQ(options_seen({}, "local", "-arch=sm_90"), "-arch=sm_90 -lineinfo 0");
  EXPECT_EQ(options_seen({}, "global", "-g"), "-g 0");
  environment.emplace_back("LD_LIBRARY_PATH=" MISFIRE_MOCK_DRIVER);
  EXPECT_EQ(options_seen({"--driver", "real"}, "global", "-arch=sm_90"), "-arch=sm_90 0");
}

TEST_F(DropIn, PassesWhatItDoesNotKnowToARealDriver) {
  environment.emplace_back("LD_LIBRARY_PATH=" MISFIRE_MOCK_DRIVER);
  EXPECT_EQ(run({"--driver", "real"}, {"from_the_future"}).output, "42 42 ");
}

TEST_F(DropIn, HidesWhatAnOldDriverLacks) {
  const Words question{"has_symbols", "cuMemAllocAsync", "cuLibraryLoadData"};
  EXPECT_EQ(run({}, question).output, "13000 yes yes");
  EXPECT_EQ(run({"--inject", "driver-version=11.4"}, question).output, "11040 yes no");
  environment.emplace_back("LD_LIBRARY_PATH=" MISFIRE_MOCK_DRIVER);
  EXPECT_EQ(run({"--driver", "real", "--inject", "driver-version=11.0"}, question).output, "11000 no no");
}

TEST_F(DropIn, IsNotTakenForARealDriver) {
  environment.emplace_back("LD_LIBRARY_PATH=" MISFIRE_BIN "/../lib/misfire");
  const Result result = run({"--driver", "real"}, {"careful"});
  EXPECT_EQ(result.status, 125);
  EXPECT_THAT(result.errors, HasSubstr("is Misfire's drop-in"));
}

TEST_F(DropIn, TellsARuntimeApiProgramWhatToDoAtOnceAndInTheReport) {
  const std::string errors = run({}, {"like_the_runtime_api"}).errors;
  const std::string told = "misfire: this program uses the CUDA Runtime API";
  ASSERT_THAT(errors, HasSubstr(told));
  EXPECT_EQ(errors.find(told), errors.rfind(told));
  EXPECT_THAT(read("report.json"), HasSubstr("--driver real"));
}

TEST_F(DropIn, NamesAClosedLibraryThatNeedsTheDriversPrivateInterface) {
  std::filesystem::copy(kSubject, subject = path("libcublasLt.so.13"));
  EXPECT_THAT(run({}, {"like_the_runtime_api"}).errors,
              HasSubstr("not everything was judged: this program uses cuBLAS (libcublasLt.so.13)"));
}

TEST_F(DropIn, CountsTheCallsOfAllThreadsTogether) {
  EXPECT_EQ(run({"--inject", "cuCtxSetCurrent:when=399+"}, {"works_on_threads"}).output, "failed\nfailed\n");
}

TEST_F(DropIn, IsAFakeWithoutTheCommand) {
  environment.emplace_back("LD_LIBRARY_PATH=" MISFIRE_BIN "/../lib/misfire");
  EXPECT_EQ(shell("'" + kSubject + "' careful").output, "7\n");
}

TEST_F(DropIn, IsFoundByTheDoctor) {
  const Result result = misfire({"doctor"});
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.errors,
              testing::ContainsRegex("drop-in +/.*libcuda.so.1, CUDA 13.0\n +device 0 +.*H100"));
}

}  // namespace
}  // namespace misfire::cli
