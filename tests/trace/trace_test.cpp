#include <gmock/gmock.h>
#include <misfire/trace.h>

#include <set>
#include <thread>

namespace misfire::test {
namespace {

constexpr CallSite kSite{"src/upload.cpp", "send", 41};

Driver answering(CUresult (*answer)(void*, Call&)) {
  auto table = std::make_shared<detail::Table>();
  table->slots.fill({answer, nullptr});
  table->hooks = std::make_shared<Hooks>();
  return Driver{table};
}

Driver agreeable() {
  return answering([](void* /*state*/, Call& call) {
    if (call.entry == Entry::cuMemAlloc) *call.argument<CUdeviceptr*>(0) = 0xa00;
    return CUDA_SUCCESS;
  });
}

TEST(Trace, RecordsArgumentsAndOutputs) {
  const TraceLog log{agreeable()};
  CUdeviceptr pointer = 0;
  ASSERT_EQ(log.driver().cuMemAlloc(&pointer, 64, kSite), CUDA_SUCCESS);
  const TraceRecord record = log.records().at(0);
  EXPECT_EQ(to_string(record), "1 [1] cuMemAlloc(dptr=[0xa00], bytesize=64) = 0 at upload.cpp:41");
  EXPECT_EQ(record.bytes, 64U);
}

TEST(Trace, MarksInjectionsAndReadsNoOutputOfAFailedCall) {
  const TraceLog log{answering([](void* /*state*/, Call& call) {
    call.injected = CUDA_ERROR_OUT_OF_MEMORY;
    return call.entry == Entry::cuMemAlloc ? call.injected : CUDA_SUCCESS;
  })};
  CUdeviceptr pointer = 1;
  ASSERT_EQ(log.driver().cuMemAlloc(&pointer, 64, CallSite{}), CUDA_ERROR_OUT_OF_MEMORY);
  ASSERT_EQ(log.driver().cuCtxSynchronize(CallSite{}), CUDA_SUCCESS);
  EXPECT_EQ(to_string(log.records().at(0)),
            "1 [1] cuMemAlloc(dptr=[?], bytesize=64) = CUDA_ERROR_OUT_OF_MEMORY (2) (injected)");
  EXPECT_EQ(to_string(log.records().at(1)),
            "2 [1] cuCtxSynchronize() = 0 (deferred CUDA_ERROR_OUT_OF_MEMORY (2))");
}

TEST(Trace, PrintsEachKindOfValue) {
  const TraceLog log{agreeable()};
  float milliseconds = 1.5F;
  ASSERT_EQ(log.driver().cuEventElapsedTime(&milliseconds, nullptr, nullptr), CUDA_SUCCESS);
  ASSERT_EQ(log.driver().cuDeviceGet(nullptr, -1), CUDA_SUCCESS);
  ASSERT_EQ(log.driver().cuIpcOpenEventHandle(nullptr, {}), CUDA_SUCCESS);
  EXPECT_THAT(to_string(log.records().at(0)), ::testing::HasSubstr("=[1.5], hStart=NULL"));
  EXPECT_THAT(to_string(log.records().at(1)), ::testing::HasSubstr("(device=[?], ordinal=-1)"));
  EXPECT_THAT(to_string(log.records().at(2)), ::testing::HasSubstr("handle={...}"));
}

TEST(Trace, CopiesTextUpToABoundAndKeepsItOnOneLine) {
  const TraceLog log{agreeable()};
  ASSERT_EQ(log.driver().cuModuleLoad(nullptr, std::string(300, 'a').c_str()), CUDA_SUCCESS);
  ASSERT_EQ(log.driver().cuModuleLoad(nullptr, "a\"\n\x1b"), CUDA_SUCCESS);
  ASSERT_EQ(log.driver().cuModuleLoad(nullptr, nullptr), CUDA_SUCCESS);
  EXPECT_THAT(to_string(log.records().at(0)), ::testing::HasSubstr('"' + std::string(256, 'a') + "\"...)"));
  EXPECT_THAT(to_string(log.records().at(1)), ::testing::HasSubstr(R"(fname="a\"\x0a\x1b")"));
  EXPECT_THAT(to_string(log.records().at(2)), ::testing::HasSubstr("fname=NULL"));
}

TEST(Trace, NamesTheKernelOfALaunch) {
  TraceLog log{agreeable()};
  auto* kernel = reinterpret_cast<CUfunction>(0x10);
  ASSERT_EQ(log.driver().cuModuleGetFunction(&kernel, nullptr, "lift"), CUDA_SUCCESS);
  log.clear();
  ASSERT_EQ(log.driver().cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr),
            CUDA_SUCCESS);
  EXPECT_THAT(to_string(log.records().at(0)), ::testing::StartsWith("2 [1] cuLaunchKernel(f=0x10<lift>, "));
}

TEST(Trace, NumbersCallsAsTheyBeginAndReportsThemAsTheyReturn) {
  std::vector<std::uint64_t> reported;
  std::optional<Driver> outer;
  const auto call_back = [&](const TraceRecord& record) {
    if (record.entry == Entry::cuCtxSynchronize) {
      EXPECT_EQ(outer->cuInit(0), CUDA_SUCCESS);
    }
  };
  const TraceLog log{trace(agreeable(), call_back)};
  outer = trace(log.driver(), [&](const TraceRecord& record) { reported.push_back(record.sequence); });
  ASSERT_EQ(outer->cuCtxSynchronize(), CUDA_SUCCESS);
  EXPECT_THAT(reported, ::testing::ElementsAre(2, 1));
  EXPECT_EQ(log.records().at(0).entry, Entry::cuCtxSynchronize);
}

TEST(Trace, GivesEachThreadASmallNumberAndLosesNoCall) {
  const TraceLog log{agreeable()};
  std::vector<std::thread> threads(3);
  for (std::thread& thread : threads) {
    thread = std::thread{[&] {
      for (int count = 0; count < 200; ++count) EXPECT_EQ(log.driver().cuInit(0), CUDA_SUCCESS);
    }};
  }
  for (std::thread& thread : threads) thread.join();
  std::set<unsigned> numbers;
  std::uint64_t calls = 0;
  for (const TraceRecord& record : log.records()) {
    ASSERT_EQ(record.sequence, ++calls);
    numbers.insert(record.thread);
  }
  EXPECT_EQ(calls, 600U);
  EXPECT_THAT(numbers, ::testing::ElementsAre(1, 2, 3));
}

}  // namespace
}  // namespace misfire::test
