// Kernels that really fault, on the fake and on a GPU.
#include <misfire/fake_driver.h>
#include <misfire/runtime.h>
#include <misfire/testing/matchers.h>
#include <misfire/trace.h>

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "support/hardware.h"
#include "support/results.h"

namespace misfire::test {
namespace {

constexpr std::string_view kFaultingKernels = R"(
.version 8.0
.target sm_75
.address_size 64

.visible .entry trap_at_once(.param .u64 buffer) { trap; }

.visible .entry store_to_nowhere(.param .u64 buffer) {
  .reg .u64 %nowhere;
  mov.u64 %nowhere, 16;
  st.global.u32 [%nowhere], 1;
  ret;
}
)";

constexpr std::size_t kBytes = 256;

struct DeviceFault {
  const char* kernel;
  CUresult code;
};

Kernel load_kernel(const Context& context, const DeviceFault& fault) {
  return must(must(Module::load(context, kFaultingKernels)).kernel(fault.kernel));
}

void fault_queued_work_in_an_owned_context(const Driver& driver, const DeviceFault& fault) {
  const TraceLog log{driver};
  std::optional<Quarantine> quarantine;
  std::size_t calls_until_poisoned = 0;
  {
    const Context context = must(Context::create(log.driver()));
    const Kernel kernel = load_kernel(context, fault);
    const Stream stream = must(Stream::create(context));
    const Pool pool = must(Pool::create(context));
    std::vector<PooledBuffer> buffers;
    buffers.push_back(must(pool.take(kBytes)));
    const CUdeviceptr address = buffers[0].span().address();
    const auto work = [&](std::span<const PooledBuffer> given) {
      must(stream.launch(kernel, {}, given[0].span()));
      return ExecutionCounters{};
    };

    const auto finished = must(QueuedExecution::submit(pool, std::move(buffers), work)).finish();
    calls_until_poisoned = log.records().size();
    quarantine = context.quarantine();

    EXPECT_THAT(finished, FailsWith(fault.code));
    EXPECT_TRUE(context.poison_cause() && context.poison_cause()->call() == "cuCtxSynchronize");
    EXPECT_THAT(pool.take(kBytes), FailsWith(ErrorKind::state_poisoned));
    EXPECT_THAT(stream.launch(kernel, {}, DeviceSpan{}), FailsWith(ErrorKind::state_poisoned));
    EXPECT_EQ(quarantine->totals(), (QuarantineTotals{.buffers = 1, .bytes = kBytes, .holds = 1}));
    EXPECT_EQ(quarantine->buffers().at(0).address, address);
  }
  const std::vector<TraceRecord> calls = log.records();
  EXPECT_EQ(calls.size(), calls_until_poisoned + 1);
  EXPECT_EQ(calls.back().entry, Entry::cuCtxDestroy);
  EXPECT_EQ(calls.back().result, CUDA_SUCCESS);
  EXPECT_EQ(quarantine->totals(), QuarantineTotals{});
}

void fault_a_stream_in_the_primary_context(const Driver& driver, const DeviceFault& fault) {
  std::optional<Quarantine> quarantine;
  {
    const Context context = must(Context::borrow_primary(driver));
    const Context neighbour = must(Context::borrow_primary(driver));
    const Kernel kernel = load_kernel(context, fault);
    const Stream stream = must(Stream::create(context));
    const DeviceBuffer buffer = must(DeviceBuffer::allocate(context, kBytes));
    PinnedBuffer pinned = must(must(StagingPool::create(context)).take(kBytes));
    std::ranges::fill(pinned.bytes(), std::byte{1});
    must(stream.upload_async(buffer.span(), pinned));
    must(stream.launch(kernel, {}, buffer.span()));
    quarantine = context.quarantine();

    const Status waited = stream.synchronize();
    ASSERT_THAT(waited, FailsWith(ErrorKind::completion_failed));
    EXPECT_EQ(waited.error().primary()->call(), "cuStreamSynchronize");
    EXPECT_EQ(waited.error().primary()->code(), fault.code);
    EXPECT_EQ(waited.error().secondary()->code(), fault.code);
    EXPECT_EQ(neighbour.poison_cause(), waited.error());
    EXPECT_TRUE(pinned.is_in_flight());
  }
  // The handles are the stream and the module.
  EXPECT_EQ(quarantine->totals(), (QuarantineTotals{.buffers = 2, .bytes = 2 * kBytes, .handles = 2}));
}

using Scenario = void (*)(const Driver&, const DeviceFault&);

/// GoogleTest prints nothing from the child of a death test.
[[noreturn]] void exit_with_the_failures() {
  const testing::TestResult& result = *testing::UnitTest::GetInstance()->current_test_info()->result();
  for (int index = 0; index < result.total_part_count(); ++index) {
    const testing::TestPartResult& part = result.GetTestPartResult(index);
    std::fprintf(stderr, "line %d: %s\n", part.line_number(), part.message());
  }
  _exit(result.Failed() ? 1 : 0);
}

/// A process cannot use the GPU again after a fault, so each gets a new one.
void run_on_a_gpu(Scenario scenario, const DeviceFault& fault) {
  MISFIRE_REAL_DRIVER_OR_SKIP(driver);
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT((scenario(driver, fault), exit_with_the_failures()), testing::ExitedWithCode(0), "");
}

void run_on_the_fake(Scenario scenario, const DeviceFault& fault) {
  scenario(FakeDriver{{.on_message = [](std::string_view) {}}}.driver(), fault);
}

constexpr DeviceFault kTrap{"trap_at_once", CUDA_ERROR_LAUNCH_FAILED};
constexpr DeviceFault kIllegalAddress{"store_to_nowhere", CUDA_ERROR_ILLEGAL_ADDRESS};

#define DEVICE_FAULT_TEST(name, scenario, fault)                      \
  TEST(DeviceFaultOnFake, name) { run_on_the_fake(scenario, fault); } \
  TEST(DeviceFaultOnGpu, name) { run_on_a_gpu(scenario, fault); }

DEVICE_FAULT_TEST(ATrapQuarantinesQueuedWorkUntilTeardown, fault_queued_work_in_an_owned_context, kTrap)
DEVICE_FAULT_TEST(ABadStoreQuarantinesQueuedWorkUntilTeardown, fault_queued_work_in_an_owned_context,
                  kIllegalAddress)
DEVICE_FAULT_TEST(ATrapPoisonsEveryBorrowerForGood, fault_a_stream_in_the_primary_context, kTrap)
DEVICE_FAULT_TEST(ABadStorePoisonsEveryBorrowerForGood, fault_a_stream_in_the_primary_context,
                  kIllegalAddress)

}  // namespace
}  // namespace misfire::test
