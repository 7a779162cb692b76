#include <misfire/runtime/cccl_resource.h>

#include "fixture.h"

namespace misfire::test {
namespace {

#if CCCL_VERSION < 3001000
static_assert(cuda::mr::async_resource_with<PoolResource, cuda::mr::device_accessible>);
static_assert(!cuda::mr::resource_with<PoolResource, cuda::mr::host_accessible>);
#else
static_assert(cuda::mr::resource_with<PoolResource, cuda::mr::device_accessible>);
static_assert(!cuda::mr::synchronous_resource_with<PoolResource, cuda::mr::host_accessible>);
#endif

class Cccl : public Runtime {
 protected:
  Cccl() { keep_device_busy(); }

  void* allocate_busy(CUstream on) {
    void* memory = resource.allocate(cuda::stream_ref{on}, kSize);
    fill_behind_its_back(on, must(context.foreign_span(reinterpret_cast<CUdeviceptr>(memory), kSize)));
    return memory;
  }

  PoolResource resource{pool};
  const Stream own = must(Stream::create(context));
};

TEST_F(Cccl, WorksThroughTheLibrarysOwnReference) {
#if CCCL_VERSION < 3001000
  cuda::mr::async_resource_ref<cuda::mr::device_accessible> reference{resource};
  void* memory = reference.allocate_async(kSize, 16, own.handle());
  reference.deallocate_async(memory, kSize, 16, own.handle());
  EXPECT_EQ(reference.allocate_async(kSize, 16, own.handle()), memory);
#else
  cuda::mr::resource_ref<cuda::mr::device_accessible> reference{resource};
  void* memory = reference.allocate(own.handle(), kSize, 16);
  reference.deallocate(own.handle(), memory, kSize, 16);
  EXPECT_EQ(reference.allocate(own.handle(), kSize, 16), memory);
#endif
  EXPECT_EQ(pool.stats().hits, 1U);
}

TEST_F(Cccl, CopiesShareTheirLoansAndAreEqual) {
  PoolResource copy = resource;
  EXPECT_TRUE(copy == resource && copy != PoolResource{pool});
  copy.deallocate_sync(resource.allocate_sync(kSize), kSize);
  EXPECT_EQ(pool.stats().deferred_buffers, 1U);
}

TEST_F(Cccl, MemoryIsNotReusedUnderWorkOnAnyKindOfStream) {
  for (CUstream on : {own.handle(), raw_stream(), CUstream{}, CU_STREAM_LEGACY, CU_STREAM_PER_THREAD}) {
    void* memory = allocate_busy(on);
    resource.deallocate(cuda::stream_ref{on}, memory, kSize);
    EXPECT_NE(resource.allocate(kSize), memory);
    must(context.synchronize());
    EXPECT_EQ(resource.allocate(kSize), memory);
  }
}

TEST_F(Cccl, MemoryThatIsReturnedOnAnotherStreamOrOnNoneWaitsForEveryStream) {
  CUstream other = raw_stream();
  for (const bool names_a_stream : {false, true}) {
    void* memory = resource.allocate_async(kSize, 1, own.handle());
    fill_behind_its_back(other, must(context.foreign_span(reinterpret_cast<CUdeviceptr>(memory), kSize)));
    names_a_stream ? resource.deallocate_async(memory, kSize, 1, other) : resource.deallocate(memory, kSize);
    must(own.synchronize());
    EXPECT_NE(resource.allocate_async(kSize, 1, own.handle()), memory);
    must(context.synchronize());
  }
}

TEST_F(Cccl, WhatIsStillLentAtTheEndWaitsToo) {
  EXPECT_NE(PoolResource{pool}.allocate(kSize), nullptr);
  EXPECT_EQ(pool.stats().deferred_buffers, 1U);
}

TEST_F(Cccl, BadRequestsThrowAndBadReturnsGoToTheSink) {
  for (const std::size_t alignment : {0U, 3U, 512U})
    EXPECT_THROW((void)resource.allocate(kSize, alignment), ErrorException);
  EXPECT_EQ(resource.allocate(std::size_t{0}), nullptr);
  resource.deallocate(nullptr, 0);
  resource.deallocate(this, kSize);
  EXPECT_TRUE(sunk({Error::invalid_argument("the address is not one that this resource has lent")}));

  const Stream theirs = must(Stream::create(open()));
  EXPECT_THROW((void)resource.allocate_async(kSize, 1, theirs.handle()), ErrorException);
  stock(pool, {kSize});
  bed.host_memory().fail_at();
  EXPECT_THROW((void)resource.allocate(kSize), ErrorException);
  EXPECT_EQ(pool.stats().retained_buffers, 1U);
  poison(context);
  EXPECT_THAT([&] { return resource.allocate(kSize); },
              testing::ThrowsMessage<ErrorException>(testing::HasSubstr("StatePoisoned")));
}

}  // namespace
}  // namespace misfire::test
