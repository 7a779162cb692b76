#include <gmock/gmock.h>
#include <misfire/detail/result_words.h>
#include <misfire/detail/runtime_entries.h>
#include <misfire/entry.h>
#include <misfire/result_code.h>

#include <vector>

namespace misfire::test {
namespace {

TEST(Entries, EachIsFoundByItsSymbol) {
  ASSERT_EQ(all_entries().size(), kEntryCount);
  for (const EntryInfo& entry : all_entries()) {
    EXPECT_EQ(find_entry(entry.symbol), entry.entry) << entry.symbol;
    EXPECT_EQ(&info(entry.entry), &entry) << entry.symbol;
  }
  EXPECT_EQ(find_entry("cuMemAlloc_v9"), std::nullopt);
  EXPECT_EQ(find_entry(""), std::nullopt);
  EXPECT_EQ(find_entry("zz"), std::nullopt);
}

TEST(Entries, OldAndPerThreadSymbolsShareTheBaseName) {
  EXPECT_EQ(info(Entry::cuMemcpyHtoD_v1).symbol, "cuMemcpyHtoD");
  EXPECT_EQ(info(Entry::cuMemcpyHtoD_v1).since, 2000);
  EXPECT_EQ(info(Entry::cuMemcpyHtoD).symbol, "cuMemcpyHtoD_v2");
  EXPECT_EQ(info(Entry::cuMemcpyHtoD).since, 3020);
  EXPECT_FALSE(info(Entry::cuMemcpyHtoD).per_thread);
  EXPECT_EQ(info(Entry::cuMemcpyHtoD_v2_ptds).name, "cuMemcpyHtoD");
  EXPECT_EQ(info(Entry::cuMemcpyHtoD_v2_ptds).since, 7000);
  EXPECT_TRUE(info(Entry::cuMemcpyHtoD_v2_ptds).per_thread);
}

TEST(Entries, TheDefaultErrorIsAFailureAndNeverSticky) {
  for (const EntryInfo& entry : all_entries()) {
    ASSERT_FALSE(entry.errors.empty()) << entry.symbol;
    EXPECT_FALSE(is_sticky(entry.errors.front())) << entry.symbol;
    EXPECT_THAT(entry.errors,
                ::testing::Each(::testing::Not(::testing::AnyOf(CUDA_SUCCESS, CUDA_ERROR_NOT_READY))))
        << entry.symbol;
  }
  EXPECT_EQ(info(Entry::cuMemAlloc).errors.front(), CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_EQ(info(Entry::cuLaunchKernel).errors.front(), CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
}

TEST(Entries, FailByDefaultWithACodeThatACorrectCallerCanGet) {
  const std::pair<std::string_view, CUresult> expected[] = {
      {"cuEventRecord", CUDA_ERROR_UNKNOWN},
      {"cudaStreamWaitEvent", CUDA_ERROR_UNKNOWN},
      {"cuModuleLoadData", CUDA_ERROR_NO_BINARY_FOR_GPU},
      {"cuLibraryLoadData", CUDA_ERROR_OUT_OF_MEMORY},
      {"cudaLibraryLoadFromFile", CUDA_ERROR_FILE_NOT_FOUND},
      {"cuLibraryGetKernel", CUDA_ERROR_NO_BINARY_FOR_GPU},
      {"cudaGetSymbolAddress", CUDA_ERROR_NO_BINARY_FOR_GPU},
      {"cuLinkComplete", CUDA_ERROR_INVALID_SOURCE}};
  for (const auto& [name, code] : expected) EXPECT_EQ(detail::find_call(name)->errors.front(), code) << name;
}

TEST(Entries, OfTheRuntimeApiFollowTheDriversInOrderAndFailWithItsCodes) {
  EXPECT_TRUE(std::ranges::is_sorted(detail::entries_of_both_apis(), {}, &EntryInfo::name));
  for (const EntryInfo& entry : detail::runtime_entries()) {
    EXPECT_EQ(&info(entry.entry), &entry);
    EXPECT_EQ(find_entry(entry.symbol), std::nullopt) << entry.symbol;
    EXPECT_FALSE(is_sticky(entry.errors.front())) << entry.symbol;
    EXPECT_THAT(result_name(detail::Api::runtime, entry.errors.front()), ::testing::StartsWith("cudaError"))
        << entry.symbol;
  }
  EXPECT_EQ(detail::find_call("cudaMallocHost")->call_class, CallClass::alloc);
  EXPECT_EQ(detail::find_call("cudaMallocs"), nullptr);
}

TEST(Entries, HaveTheClassThatTheirNameSuggests) {
  const std::pair<Entry, std::string_view> expected[] = {
      {Entry::cuMemAllocHost, "alloc"},      {Entry::cuArrayCreate, "alloc"},
      {Entry::cuMemFreeAsync, "release"},    {Entry::cuModuleUnload, "release"},
      {Entry::cuStreamCreate, "create"},     {Entry::cuGraphAddMemFreeNode, "create"},
      {Entry::cuGraphLaunch, "launch"},      {Entry::cuMemsetD32Async, "copy"},
      {Entry::cuEventSynchronize, "wait"},   {Entry::cuEventQuery, "query"},
      {Entry::cuCtxPushCurrent, "context"},  {Entry::cuEventRecord, "context"},
      {Entry::cuModuleGetFunction, "module"}};
  for (const auto& [entry, name] : expected) {
    EXPECT_EQ(to_string(info(entry).call_class), name) << info(entry).symbol;
  }
}

TEST(ResultCodes, TheStickyOnesAreTheDeviceFaults) {
  std::vector<int> sticky;
  for (const ResultName& result : all_results()) {
    if (is_sticky(result.code)) sticky.push_back(result.code);
  }
  EXPECT_THAT(sticky,
              ::testing::ElementsAre(214, 226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911));
}

TEST(ResultCodes, AreDescribedByNameAndNumber) {
  EXPECT_EQ(describe(CUDA_ERROR_OUT_OF_MEMORY), "CUDA_ERROR_OUT_OF_MEMORY (2)");
  EXPECT_EQ(describe(static_cast<CUresult>(998)), "an unnamed CUresult (998)");
}

}  // namespace
}  // namespace misfire::test
