// Each fake stands for a process. tests/e2e/command has real ones.
#include "fake_gpu.h"

#include <unistd.h>

#include <filesystem>
#include <thread>

namespace misfire {
namespace {

constexpr auto kDescriptor = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;

void* as_shareable(int descriptor) { return reinterpret_cast<void*>(std::intptr_t{descriptor}); }

/// With no grace period, so that only calls run work.
class TwoProcesses : public testing::Test {
 protected:
  ~TwoProcesses() override {
    EXPECT_THAT(owner.fake.findings(), testing::IsEmpty());
    EXPECT_THAT(guest.fake.findings(), testing::IsEmpty());
  }

  [[nodiscard]] CUdeviceptr open(CUdeviceptr address) const {
    CUipcMemHandle handle{};
    ok(owner.cu.cuIpcGetMemHandle(&handle, address));
    ok(guest.cu.cuIpcOpenMemHandle(&address, handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
    return address;
  }

  [[nodiscard]] CUevent open(CUevent event) const {
    CUipcEventHandle handle{};
    ok(owner.cu.cuIpcGetEventHandle(&handle, event));
    ok(guest.cu.cuIpcOpenEventHandle(&event, handle));
    return event;
  }

  [[nodiscard]] CUevent shareable_event() const {
    CUevent event = nullptr;
    ok(owner.cu.cuEventCreate(&event, CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING));
    return event;
  }

  FakeGpu owner{{.work_grace = std::nullopt}};
  FakeGpu guest{{.work_grace = std::nullopt}};
};

TEST_F(TwoProcesses, SeeWhatWasQueuedOrWrittenBeforeTheExport) {
  for (const std::size_t bytes : {std::size_t{64}, std::size_t{3} << 20}) {
    const CUdeviceptr own = owner.allocate(bytes);
    ok(owner.cu.cuMemsetD32(own, 5, bytes / 4));
    const CUdeviceptr opened = open(own);
    EXPECT_EQ(guest.read(opened + bytes - 4), 5);
    ok(guest.cu.cuMemsetD32(opened, 6, 1));
    EXPECT_EQ(owner.read(own), 6);
  }
}

TEST_F(TwoProcesses, CloseMemoryAsOftenAsTheyOpenIt) {
  const CUdeviceptr own = owner.allocate(64);
  const CUdeviceptr opened = open(own);
  EXPECT_EQ(open(own), opened);
  ok(guest.cu.cuIpcCloseMemHandle(opened));
  EXPECT_EQ(guest.fake.counts().allocations, 1);
  ok(guest.cu.cuIpcCloseMemHandle(opened));
  EXPECT_EQ(guest.fake.counts().allocations, 0);
}

TEST_F(TwoProcesses, CannotOpenWhatHasBeenFreed) {
  CUipcMemHandle handle{};
  CUdeviceptr address = owner.allocate(64);
  ok(owner.cu.cuIpcGetMemHandle(&handle, address));
  ok(owner.cu.cuMemFree(address));
  EXPECT_EQ(guest.cu.cuIpcOpenMemHandle(&address, handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS),
            CUDA_ERROR_INVALID_VALUE);
}

TEST_F(TwoProcesses, SeeAnEventCompleteOnlyAfterItsWork) {
  const CUdeviceptr own = owner.allocate(64);
  const CUdeviceptr opened = open(own);
  CUevent event = shareable_event();
  ok(owner.cu.cuMemsetD32Async(own, 8, 1, nullptr));
  ok(owner.cu.cuEventRecord(event, nullptr));
  CUevent foreign = open(event);
  for (int query = 0; query < 5; ++query) EXPECT_EQ(guest.cu.cuEventQuery(foreign), CUDA_ERROR_NOT_READY);
  EXPECT_NE(guest.read(opened), 8);
  ok(owner.cu.cuEventSynchronize(event));
  ok(guest.cu.cuEventQuery(foreign));
  EXPECT_EQ(guest.read(opened), 8);
}

TEST_F(TwoProcesses, OrderTwoStreamsOfOneThroughTheOther) {
  const FakeGpu& relay = guest;
  const CUdeviceptr own = owner.allocate(64);
  CUevent there = shareable_event();
  CUevent back = shareable_event();
  CUevent relayed[] = {open(there), open(back)};
  CUstream first = owner.stream();
  CUstream second = owner.stream();
  ok(owner.cu.cuMemsetD32Async(own, 1, 1, first));
  ok(owner.cu.cuEventRecord(there, first));
  ok(relay.cu.cuStreamWaitEvent(nullptr, relayed[0], 0));
  ok(relay.cu.cuEventRecord(relayed[1], nullptr));
  ok(owner.cu.cuStreamWaitEvent(second, back, 0));
  ok(owner.cu.cuMemsetD32Async(own, 2, 1, second));
  std::thread waiter{[&] { ok(owner.cu.cuStreamSynchronize(second)); }};
  ok(relay.cu.cuCtxSynchronize());
  waiter.join();
  EXPECT_EQ(owner.read(own), 2);
}

TEST_F(TwoProcesses, DoNotWaitForARecordingThatAFaultHasDropped) {
  CUevent event = shareable_event();
  CUevent foreign = open(event);
  ok(owner.launch(owner.kernel(".visible .entry stop() { trap; }", "stop")));
  ok(owner.cu.cuEventRecord(event, nullptr));
  EXPECT_EQ(owner.cu.cuCtxSynchronize(), CUDA_ERROR_LAUNCH_FAILED);
  ok(guest.cu.cuEventQuery(foreign));
}

TEST_F(TwoProcesses, KeepPhysicalMemoryAliveByItsDescriptor) {
  constexpr std::size_t kBytes = std::size_t{2} << 20;
  constexpr CUmemAllocationProp kShareable{
      CU_MEM_ALLOCATION_TYPE_PINNED, kDescriptor, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  const auto map = [&](const Driver& cu, CUmemGenericAllocationHandle handle) {
    const CUmemAccessDesc access{kShareable.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUdeviceptr start = 0;
    ok(cu.cuMemAddressReserve(&start, kBytes, 0, 0, 0));
    ok(cu.cuMemMap(start, kBytes, 0, handle, 0));
    ok(cu.cuMemSetAccess(start, kBytes, &access, 1));
    ok(cu.cuMemRelease(handle));
    return start;
  };
  CUmemGenericAllocationHandle handle = 0;
  int descriptor = -1;
  ok(owner.cu.cuMemCreate(&handle, kBytes, &kShareable, 0));
  ok(owner.cu.cuMemExportToShareableHandle(&descriptor, handle, kDescriptor, 0));
  const CUdeviceptr own = map(owner.cu, handle);
  ok(owner.cu.cuMemsetD32(own, 9, 1));
  ok(owner.cu.cuMemUnmap(own, kBytes));
  ok(guest.cu.cuMemImportFromShareableHandle(&handle, as_shareable(descriptor), kDescriptor));
  close(descriptor);
  EXPECT_EQ(guest.read(map(guest.cu, handle)), 9);
}

TEST_F(TwoProcesses, ShareThePointersOfAPool) {
  const CUmemPoolProps properties{
      CU_MEM_ALLOCATION_TYPE_PINNED, kDescriptor, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  CUmemoryPool pool = nullptr;
  CUmemoryPool imported = nullptr;
  int descriptor = -1;
  ok(owner.cu.cuMemPoolCreate(&pool, &properties));
  ok(owner.cu.cuMemPoolExportToShareableHandle(&descriptor, pool, kDescriptor, 0));
  ok(guest.cu.cuMemPoolImportFromShareableHandle(&imported, as_shareable(descriptor), kDescriptor, 0));
  close(descriptor);
  for (const unsigned value : {1U, 2U}) {
    CUmemPoolPtrExportData pointer{};
    CUdeviceptr own = 0;
    CUdeviceptr opened = 0;
    ok(owner.cu.cuMemAllocFromPoolAsync(&own, 64, pool, nullptr));
    ok(owner.cu.cuMemPoolExportPointer(&pointer, own));
    ok(guest.cu.cuMemPoolImportPointer(&opened, imported, &pointer));
    ok(guest.cu.cuMemsetD32Async(opened, value, 1, nullptr));
    ok(guest.cu.cuMemFreeAsync(opened, nullptr));
    ok(guest.cu.cuCtxSynchronize());
    EXPECT_EQ(owner.read(own), value);
    ok(owner.cu.cuMemFreeAsync(own, nullptr));
  }
}

TEST_F(TwoProcesses, KeepNoFileOpenOnceTheyHaveReleasedAll) {
  const auto open_files = [] {
    return std::distance(std::filesystem::directory_iterator{"/proc/self/fd"}, {});
  };
  const auto before = open_files();
  const CUdeviceptr own = owner.allocate(64);
  CUevent event = shareable_event();
  ok(guest.cu.cuEventDestroy(open(event)));
  ok(guest.cu.cuIpcCloseMemHandle(open(own)));
  EXPECT_EQ(open_files(), before + 2);
  ok(owner.cu.cuEventDestroy(event));
  ok(owner.cu.cuMemFree(own));
  EXPECT_EQ(open_files(), before);
}

TEST(SharedMemory, CannotBeUsedOnceItIsClosed) {
  const FakeGpu owner;
  const FakeGpu guest;
  CUipcMemHandle handle{};
  CUdeviceptr opened = 0;
  ok(owner.cu.cuIpcGetMemHandle(&handle, owner.allocate(64)));
  ok(guest.cu.cuIpcOpenMemHandle(&opened, handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
  ok(guest.cu.cuIpcCloseMemHandle(opened));
  EXPECT_EQ(guest.cu.cuMemsetD8(opened, 1, 64), CUDA_ERROR_INVALID_VALUE);
  EXPECT_THAT(guest.fake.findings(),
              testing::ElementsAre(testing::Field(&Finding::kind, FindingKind::use_after_free)));
}

TEST(SharedMemory, IsStillCheckedWithinEachProcess) {
  const FakeGpu gpu;
  const CUdeviceptr address = gpu.allocate(64);
  CUipcMemHandle handle{};
  ok(gpu.cu.cuIpcGetMemHandle(&handle, address));
  for (CUstream stream : {gpu.stream(), gpu.stream()}) ok(gpu.cu.cuMemsetD8Async(address, 1, 64, stream));
  ok(gpu.cu.cuCtxSynchronize());
  EXPECT_THAT(gpu.fake.findings(), testing::ElementsAre(testing::Field(&Finding::kind, FindingKind::race)));
}

}  // namespace
}  // namespace misfire
