// Errors and the list of primary contexts outlive any `host_memory`, so they use the global heap.
#include <misfire/layer.h>

#include "fixture.h"

namespace {

thread_local bool is_heap_exhausted = false;

}  // namespace

// The names that the linker's --wrap gives to operator new.
void* real_new(std::size_t bytes) asm("__real__Znwm");
void* wrapped_new(std::size_t bytes) asm("__wrap__Znwm");

void* wrapped_new(std::size_t bytes) {
  if (is_heap_exhausted) throw std::bad_alloc{};
  return real_new(bytes);
}

namespace misfire::test {
namespace {

template <class Step>
auto without_a_heap(Step step) {
  is_heap_exhausted = true;
  auto result = step();
  is_heap_exhausted = false;
  return result;
}

TEST(ExhaustedHeap, AnErrorGoesWithoutItsText) {
  EXPECT_EQ(without_a_heap([] { return Error::driver(Entry::cuInit, CUDA_ERROR_UNKNOWN, "why"); }),
            fault_in(Entry::cuInit));
}

TEST(ExhaustedHeap, ACompoundIsItsPrimaryError) {
  const Error primary = callers_error();
  EXPECT_EQ(without_a_heap([&] { return Error::completion_failed(primary, failed_wait()); }), primary);
  EXPECT_EQ(without_a_heap([&] { return Error::resource_release_failed(primary, failed_wait()); }), primary);
  EXPECT_EQ(without_a_heap([&] { return Error::state_poisoned(primary); }), primary);
}

TEST(ExhaustedHeap, AnExceptionHasTheKindForItsMessage) {
  const Error error = callers_error();
  EXPECT_STREQ(without_a_heap([&] { return ErrorException{error}; }).what(), "KernelStatus");
}

TEST(ExhaustedHeap, OpeningAContextFailsBeforeTheDriverMakesOne) {
  const Testbed bed{"", chosen_back_end()};
  // The heap runs out as the device is found, and the handle itself has memory of its own.
  const Driver driver = intercept(bed.driver(), [](Call& call, const Driver& next) {
    const CUresult code = next.invoke(call);
    is_heap_exhausted = call.entry == Entry::cuDeviceGet;
    return code;
  });
  for (const auto open : {Context::create, Context::borrow_primary}) {
    std::array<std::byte, 4096> storage{};
    std::pmr::monotonic_buffer_resource memory{storage.data(), storage.size()};
    const Status opened = status_of(open(driver, {.host_memory = &memory}));
    is_heap_exhausted = false;
    EXPECT_THAT(opened, FailsWith(Error::host_allocation_failed()));
  }
  EXPECT_EQ(bed.count(Entry::cuCtxCreate) + bed.count(Entry::cuDevicePrimaryCtxRetain), 0U);
}

}  // namespace
}  // namespace misfire::test
