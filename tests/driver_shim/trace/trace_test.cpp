#include <gmock/gmock.h>
#include <misfire/detail/quoting.h>
#include <misfire/detail/trace_json.h>
#include <misfire/trace.h>

#include <exception>
#include <limits>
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

std::string latest_json(const TraceLog& log) { return detail::trace_json_line(log.records().back(), "", 1); }

TEST(TraceJson, HasAHeaderAndALineForEachCall) {
  const TraceLog log{agreeable()};
  ASSERT_EQ(log.driver().cuMemsetD8Async(0xa00, 7, 64, nullptr, kSite), CUDA_SUCCESS);
  TraceRecord record = log.records().at(0);
  record.start = std::chrono::steady_clock::time_point{std::chrono::seconds{1}};
  record.duration = std::chrono::nanoseconds{50};
  record.injected = CUDA_ERROR_ILLEGAL_ADDRESS;
  EXPECT_THAT(detail::trace_json_line(record, "", 9),
              ::testing::HasSubstr(R"j("stack":["send (upload.cpp:41)",)j"));
  record.site.stack = nullptr;
  EXPECT_EQ(detail::trace_header_line("real"), "{\"format\":1,\"driver\":\"real\"}\n");
  EXPECT_EQ(detail::trace_json_line(record, "upload.cpp:41", 9),
            R"({"sequence":1,"process":9,"thread":1,"call":"cuMemsetD8Async","symbol":"cuMemsetD8Async",)"
            R"("arguments":{"dstDevice":"0xa00","uc":7,"N":64,"hStream":"0x0"},"result":"CUDA_SUCCESS",)"
            R"("code":0,"injected":true,"deferred":700,"site":"upload.cpp:41","function":"send",)"
            R"("start_ns":1000000000,"duration_ns":50,"bytes":64,"stream":"0x0"})"
            "\n");
}

TEST(TraceJson, QuotesNumbersThatJsonCannotHold) {
  const TraceLog log{agreeable()};
  float milliseconds = std::numeric_limits<float>::infinity();
  ASSERT_EQ(log.driver().cuEventElapsedTime(&milliseconds, nullptr, nullptr), CUDA_SUCCESS);
  EXPECT_THAT(latest_json(log), ::testing::HasSubstr(R"("pMilliseconds":"inf")"));
  ASSERT_EQ(log.driver().cuMemAllocHost(nullptr, SIZE_MAX), CUDA_SUCCESS);
  EXPECT_THAT(latest_json(log), ::testing::HasSubstr(R"({"pp":null,"bytesize":"0xffffffffffffffff"})"));
}

TEST(TraceJson, DecodesCopiesAndLaunchConfigurations) {
  const TraceLog log{agreeable()};
  const CUDA_MEMCPY3D copy{.srcMemoryType = CU_MEMORYTYPE_DEVICE, .srcDevice = 0xa00, .Depth = 3};
  ASSERT_EQ(log.driver().cuMemcpy3D(&copy), CUDA_SUCCESS);
  EXPECT_THAT(latest_json(log), ::testing::HasSubstr(R"("pCopy":{"srcMemoryType":2,"srcDevice":"0xa00",)"));
  EXPECT_THAT(latest_json(log), ::testing::HasSubstr(R"("Depth":3)"));
  const CUlaunchConfig config{.gridDimX = 5};
  ASSERT_EQ(log.driver().cuLaunchKernelEx(&config, nullptr, nullptr, nullptr), CUDA_SUCCESS);
  EXPECT_THAT(latest_json(log), ::testing::HasSubstr(R"("config":{"gridDimX":5,)"));
  ASSERT_EQ(log.driver().cuMemcpy2D(nullptr), CUDA_SUCCESS);
  EXPECT_THAT(latest_json(log), ::testing::HasSubstr(R"("pCopy":"0x0")"));
}

TEST(TraceJson, NamesTheFunctionAtAReturnAddress) {
  const TraceLog log{agreeable()};
  ASSERT_EQ(log.driver().cuInit(0, {.address = reinterpret_cast<const char*>(&std::get_terminate) + 1}),
            CUDA_SUCCESS);
  EXPECT_THAT(latest_json(log), ::testing::HasSubstr(R"("function":"_ZSt13get_terminatev")"));
}

TEST(TraceJson, KeepsUtf8AndReplacesOtherBytes) {
  EXPECT_EQ(text::json_string("\u00e4\U0001f600\"\\"), "\"\u00e4\U0001f600\\\"\\\\\"");
  EXPECT_EQ(text::json_string("\n\x1b\xc2\x9b\xff\xc0\x80\xe2"),
            R"("\u000a\u001b\u009b\ufffd\ufffd\ufffd\ufffd")");
}

}  // namespace
}  // namespace misfire::test
