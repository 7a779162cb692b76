#include "fixture.h"

namespace misfire::test {
namespace {

class Pools : public Runtime {
 protected:
  [[nodiscard]] Pool pool_with(const PoolOptions& options) const {
    return must(Pool::create(context, options));
  }
  static CUdeviceptr taken_from(const Pool& from, std::size_t bytes) {
    return must(from.take(bytes)).span().address();
  }
};

TEST_F(Pools, HaveTheDocumentedLimits) {
  constexpr std::size_t kMiB = 1 << 20;
  const auto limits = [](const PoolOptions& options) {
    return std::vector{options.max_idle_bytes, options.max_idle_buffers, options.max_idle_sizes,
                       options.max_buffer_bytes};
  };
  EXPECT_EQ(limits({}), (std::vector<std::size_t>{512 * kMiB, 128, 64, SIZE_MAX}));
  EXPECT_EQ(limits(PoolOptions::scratch()),
            (std::vector<std::size_t>{256 * kMiB, SIZE_MAX, SIZE_MAX, 128 * kMiB}));
  EXPECT_EQ(limits(PoolOptions::staging()), (std::vector<std::size_t>{64 * kMiB, 8, 64, SIZE_MAX}));
}

TEST_F(Pools, AHitMakesNoDriverCall) {
  const CUdeviceptr address = stock(pool, {1024}).at(0);
  bed.forget_calls();
  const PooledBuffer buffer = must(pool.take(1000));
  EXPECT_EQ(buffer.span().address(), address);
  EXPECT_EQ(buffer.span().size(), 1000U);
  EXPECT_TRUE(bed.calls().empty());
  EXPECT_EQ(pool.stats(), (PoolStats{.high_water_bytes = 1024, .hits = 1, .misses = 1}));
}

TEST_F(Pools, MatchAsTheirOptionsSay) {
  const std::pair<PoolMatch, std::size_t> choices[] = {{PoolMatch::best_fit, 4}, {PoolMatch::first_fit, 2}};
  for (const auto& [match, chosen] : choices) {
    const Pool matching = pool_with({.match = match});
    const std::vector<CUdeviceptr> idle = stock(matching, {999, 2001, 1500, 1500, 1100, 2000});
    EXPECT_EQ(taken_from(matching, 1000), idle.at(chosen));
  }
  const Pool scratch = pool_with(PoolOptions::scratch());
  const CUdeviceptr address = stock(scratch, {1024}).at(0);
  EXPECT_NE(taken_from(scratch, 1023), address);
  EXPECT_EQ(taken_from(scratch, 1024), address);
}

TEST_F(Pools, BoundTheirWaste) {
  const std::vector<CUdeviceptr> idle = stock(pool, {520, 8000});
  EXPECT_EQ(taken_from(pool, 4000), idle.at(1));
  EXPECT_NE(taken_from(pool, 3999), idle.at(1));
  EXPECT_EQ(taken_from(pool, 8), idle.at(0));
  EXPECT_NE(taken_from(pool, 7), idle.at(0));
}

TEST_F(Pools, AHugeRequestDoesNotWrapAroundToASmallBuffer) {
  bed.inject("cuMemAlloc:error=out_of_memory:min-bytes=1TiB");
  for (const Pool& each : {pool, pool_with({.max_waste_percent = 0})}) {
    stock(each, {kSize});
    EXPECT_THAT(each.take(SIZE_MAX), FailsWith(CUDA_ERROR_OUT_OF_MEMORY));
  }
}

TEST_F(Pools, EvictTheOldestOverEachLimit) {
  for (const PoolOptions& options : {PoolOptions{.max_idle_bytes = 500}, PoolOptions{.max_idle_buffers = 2},
                                     PoolOptions{.max_idle_sizes = 2}}) {
    const Pool limited = pool_with(options);
    stock(limited, {200, 100, 300});
    EXPECT_EQ(limited.stats(), (PoolStats{.retained_buffers = 2,
                                          .retained_bytes = 400,
                                          .high_water_bytes = 400,
                                          .misses = 3,
                                          .evictions = 1}));
  }
}

TEST_F(Pools, CountEqualSizesOnce) {
  const Pool limited = pool_with({.max_idle_sizes = 1});
  stock(limited, {100, 100, 100});
  EXPECT_EQ(limited.stats().retained_buffers, 3U);
  stock(limited, {200});
  EXPECT_EQ(limited.stats().retained_bytes, 200U);
}

TEST_F(Pools, FreeAnOversizeBufferAsAnEviction) {
  const Pool limited = pool_with({.max_buffer_bytes = 100});
  stock(limited, {100, 101});
  EXPECT_TRUE(made("cuMemAlloc cuMemAlloc cuMemFree"));
  EXPECT_EQ(limited.stats(), (PoolStats{.retained_buffers = 1,
                                        .retained_bytes = 100,
                                        .high_water_bytes = 100,
                                        .misses = 2,
                                        .evictions = 1}));
}

TEST_F(Pools, ZeroOnlyOnRequestAndAlikeOnAHitAndAMiss) {
  for (const std::string_view calls :
       {"cuMemAlloc cuMemsetD8Async cuStreamSynchronize", "cuMemsetD8Async cuStreamSynchronize"}) {
    const PooledBuffer buffer = must(pool.take_zeroed(kSize));
    EXPECT_TRUE(made(calls));
    EXPECT_TRUE(is_all(stream, buffer.span(), 0));
    must(add_one(stream, buffer.span()));
    must(stream.synchronize());
    bed.forget_calls();
  }
  EXPECT_TRUE(is_all(stream, must(pool.take_zeroed(kSize, stream)).span(), 0));
}

TEST_F(Pools, AFailedZeroingGivesNoBuffer) {
  bed.inject("cuMemsetD8Async:error=unknown:effect=after");
  EXPECT_THAT(pool.take_zeroed(kSize), FailsWith(fault_in(Entry::cuMemsetD8Async)));
  EXPECT_THAT(pool.take_zeroed(kSize, stream), FailsWith(fault_in(Entry::cuMemsetD8Async)));
  EXPECT_EQ(pool.stats().misses, 1U);
  EXPECT_EQ(pool.stats().deferred_buffers, 1U);
}

TEST_F(Pools, ZeroBytesGiveAnEmptyBuffer) {
  PooledBuffer empty = must(pool.take_zeroed(0));
  EXPECT_EQ(empty.span().size(), 0U);
  EXPECT_TRUE(pool.owns(empty));
  EXPECT_THAT(std::move(empty).recycle(), Succeeds());
  EXPECT_TRUE(made(""));
}

TEST_F(Pools, OncePoisonedGiveNothingAndQuarantineWhatComesBack) {
  for (const PoolOptions& options : {PoolOptions{}, PoolOptions::scratch()}) {
    const Pool doomed = must(Pool::create(open(), options));
    PooledBuffer lent = must(doomed.take(kSize));
    stock(doomed, {kSize});
    poison(doomed.context());
    for (const Status& status : {status_of(doomed.take(kSize)), status_of(doomed.hold()), doomed.trim(),
                                 status_of(Pool::create(doomed.context())), std::move(lent).recycle()}) {
      EXPECT_THAT(status, FailsWith(refusal()));
    }
    EXPECT_TRUE(made(""));
    EXPECT_EQ(doomed.stats().retained_buffers, 1U);
    EXPECT_EQ(doomed.context().quarantine().totals(), (QuarantineTotals{.buffers = 1, .bytes = kSize}));
  }
}

TEST_F(Pools, ABufferWaitsForExactlyTheHoldsLiveAtItsReturn) {
  ReuseGuard first = must(pool.hold());
  ReuseGuard second = must(pool.hold());
  const CUdeviceptr address = busy_buffer().span().address();
  const ReuseGuard later = must(pool.hold());
  EXPECT_NE(taken_from(pool, kSize), address);
  must(std::move(second).synchronize_and_release());
  EXPECT_EQ(pool.stats(), (PoolStats{.misses = 2, .deferred_buffers = 2, .holds = 2}));
  must(std::move(first).release());
  EXPECT_EQ(pool.stats().deferred_buffers, 1U);
  EXPECT_EQ(taken_from(pool, kSize), address);
}

}  // namespace
}  // namespace misfire::test
