// The host uses a result before its wait, or a pageable source before its copy; and what only looks like
// that.
#include "checked_gpu.h"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <csetjmp>
#include <csignal>
#include <thread>

namespace misfire {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

unsigned peek(const unsigned* word) { return *static_cast<const volatile unsigned*>(word); }

class EarlyUse : public testing::Test {
 protected:
  static constexpr const char* kEarlyRead =
      "host-race: allocated cuMemAllocHost, queued cuMemcpyDtoHAsync, read by the host";

  void download(std::size_t bytes = CheckedGpu::kBytes) {
    ok(gpu.cu.cuMemcpyDtoHAsync(result, gpu.buffer, bytes, gpu.one));
  }

  /// No grace period can end on a slow machine.
  CheckedGpu gpu{{.work_grace = std::nullopt}};
  unsigned* result = gpu.pinned();
};

TEST_F(EarlyUse, OfADownloadIsNamedByItsLineAndSeesTheOldValue) {
  *result = 5;
  download();
  EXPECT_EQ(peek(result), 5U);
  EXPECT_THAT(gpu.findings(), ElementsAre(kEarlyRead));
  EXPECT_THAT(gpu.fake.findings().at(0).steps.back().site,
              testing::ContainsRegex("early_use_test.cpp:|^hazards_test[+]"));
  EXPECT_EQ(peek(result), 0U);
}

TEST_F(EarlyUse, IsOneAfterWaitingForAnotherStream) {
  download();
  ok(gpu.cu.cuMemsetD8Async(gpu.allocate(4), 0, 4, gpu.two));
  ok(gpu.cu.cuStreamSynchronize(gpu.two));
  peek(result);
  EXPECT_THAT(gpu.findings(), ElementsAre(kEarlyRead));
}

TEST_F(EarlyUse, IsNoneForAHostThatPollsWithQueries) {
  *result = 5;
  download();
  while (peek(result) == 5) std::ignore = gpu.cu.cuStreamQuery(gpu.one);
  EXPECT_THAT(gpu.findings(), IsEmpty());
}

TEST_F(EarlyUse, IsNoneForAnotherThreadWhichMayBePolling) {
  download();
  std::jthread{[&] { peek(result); }}.join();
  EXPECT_THAT(gpu.findings(), IsEmpty());
}

TEST_F(EarlyUse, IsNoneWhileTheHostHoldsTheWorkBack) {
  const CUdeviceptr gate = gpu.allocate(4);
  ok(gpu.cu.cuMemsetD32(gate, 0, 1));
  ok(gpu.cu.cuCtxSynchronize());
  ok(gpu.cu.cuStreamWaitValue32(gpu.one, gate, 1, CU_STREAM_WAIT_VALUE_EQ));
  download();
  peek(result);
  ok(gpu.cu.cuStreamWriteValue32(gpu.two, gate, 1, 0));
  EXPECT_THAT(gpu.findings(), IsEmpty());
}

TEST_F(EarlyUse, IsNoneForWhatAKernelOnlyReads) {
  *result = 5;
  gpu.run(kLoad, reinterpret_cast<CUdeviceptr>(result), gpu.one);
  peek(result);
  EXPECT_THAT(gpu.findings(), IsEmpty());
}

TEST_F(EarlyUse, LeavesSystemCallsOnNeighbouringBytesAlone) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  download(8);
  EXPECT_EQ(write(ends[1], result + 4, 4), 4);
  EXPECT_EQ(read(ends[0], result + 8, 4), 4);
  std::ranges::for_each(ends, close);
  EXPECT_THAT(gpu.findings(), IsEmpty());
}

sigjmp_buf after_own_fault;

TEST_F(EarlyUse, LeavesTheProgramItsOwnFaults) {
  void* const closed = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const auto earlier = std::signal(SIGSEGV, [](int) { siglongjmp(after_own_fault, 1); });
  download();
  volatile int step = 0;
  if (sigsetjmp(after_own_fault, 1) == 0) {
    peek(result);
    step = 1;
    peek(static_cast<const unsigned*>(closed));
    step = 2;
  }
  std::signal(SIGSEGV, earlier);
  EXPECT_EQ(+step, 1);
  EXPECT_THAT(gpu.findings(), ElementsAre(kEarlyRead));
}

TEST_F(EarlyUse, OfABatchsSourceIsOneUnlessItIsReadDuringTheCall) {
  const auto upload = [&](const void* source, CUmemcpySrcAccessOrder order) {
    auto from = reinterpret_cast<CUdeviceptr>(source);
    std::size_t bytes = 4;
    std::size_t first = 0;
    CUmemcpyAttributes how{.srcAccessOrder = order};
    ok(gpu.cu.cuMemcpyBatchAsync(&gpu.buffer, &from, &bytes, 1, &how, &first, 1, gpu.one));
  };
  std::atomic<unsigned> word = 1;
  upload(&word, CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL);
  ++word;
  EXPECT_THAT(gpu.findings(), IsEmpty());
  upload(&word, CU_MEMCPY_SRC_ACCESS_ORDER_STREAM);
  ++word;
  EXPECT_THAT(gpu.findings(), ElementsAre("host-race: queued cuMemcpyBatchAsync"));

  void* const page = mmap(nullptr, 4, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  upload(page, CU_MEMCPY_SRC_ACCESS_ORDER_STREAM);
  munmap(page, 4);
  EXPECT_THAT(gpu.findings(), testing::Contains("use-after-free: queued cuMemcpyBatchAsync"));
}

}  // namespace
}  // namespace misfire
