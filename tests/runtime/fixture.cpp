#include "fixture.h"

#include "spare_contexts.h"

#include <misfire/layer.h>

#include <algorithm>
#include <cstdlib>

namespace misfire {

void PrintTo(const QuarantineTotals& totals, std::ostream* stream) {
  *stream << totals.buffers << " buffers, " << totals.bytes << " bytes, " << totals.handles << " handles, "
          << totals.holds << " holds";
}

void PrintTo(const PoolStats& stats, std::ostream* stream) {
  *stream << stats.retained_buffers << " retained of " << stats.retained_bytes << " bytes, high water "
          << stats.high_water_bytes << ", " << stats.hits << " hits, " << stats.misses << " misses, "
          << stats.evictions << " evictions, " << stats.deferred_buffers << " deferred, " << stats.holds
          << " holds, " << stats.deferred_bytes << " deferred bytes, " << stats.abandoned_holds
          << " abandoned holds";
}

namespace test {

const std::string_view kAddOnePtx = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .entry add_one(.param .u64 bytes) {
  .reg .b16 %value;
  .reg .b32 %thread;
  .reg .b64 %address, %offset;
  ld.param.u64 %address, [bytes];
  cvta.to.global.u64 %address, %address;
  mov.u32 %thread, %tid.x;
  cvt.u64.u32 %offset, %thread;
  add.s64 %address, %address, %offset;
  ld.global.u8 %value, [%address];
  add.s16 %value, %value, 1;
  st.global.u8 [%address], %value;
  ret;
}
)";

bool uses_real_driver() {
  const char* setting = std::getenv("MISFIRE_TEST_DRIVER");
  const std::string_view name = setting == nullptr ? "fake" : setting;
  if (name != "fake" && name != "real")
    throw std::invalid_argument{"MISFIRE_TEST_DRIVER must be fake or real"};
  return name == "real";
}

BackEnd chosen_back_end() {
  if (uses_real_driver()) {
    static const Driver real = with_spare_contexts(must(open_driver()));
    return {.driver = real};
  }
  return {.prepare = [](const FakeDriver& fake) {
    fake.register_kernel("add_one", [](KernelLaunch& launch) {
      for (auto& byte : launch.write<unsigned char>(launch.parameter<CUdeviceptr>(0), launch.block().x))
        ++byte;
    });
  }};
}

Error callers_error() { return Error::kernel_status("add_one", 3); }
Error fault_in(Entry entry, CUresult code) { return Error::driver(entry, code); }
Error failed_wait() { return fault_in(Entry::cuCtxSynchronize); }
Error refusal(const Error& cause) { return Error::state_poisoned(cause); }
Error escaped_exception() { return Error::internal_invariant("an exception escaped from a driver call"); }
Error null_handle() {
  return Error::internal_invariant("the driver reported success and gave a null handle");
}

Runtime::Runtime()
    : driver{intercept(bed.driver(), [this](Call& call, const Driver& next) {
        const bool is_query = call.entry == Entry::cuStreamQuery || call.entry == Entry::cuEventQuery;
        if (is_query && is_kept_busy_) return CUDA_ERROR_NOT_READY;
        if (!answers_.contains(call.entry)) return next.invoke(call);
        return answers_.extract(call.entry).mapped()(call, next);
      })} {
  bed.forget_calls();
}

void Runtime::TearDown() {
  for (CUstream raw : raw_streams_) (void)driver.cuStreamDestroy(raw);
  EXPECT_THAT(bed, HasNoFindings());
  EXPECT_TRUE(sunk({}));
  EXPECT_TRUE(answers_.empty()) << "a call that was to be answered was never made";
}

ContextOptions Runtime::wired(ContextOptions options) {
  options.host_memory = &bed.host_memory();
  options.on_destructor_error = [this](const Error& error) {
    const std::scoped_lock lock{sink_mutex_};
    sunk_.push_back(error);
  };
  return options;
}

CUcontext Runtime::current() const {
  CUcontext handle = nullptr;
  EXPECT_THAT(driver.cuCtxGetCurrent(&handle), Succeeds());
  return handle;
}

PooledBuffer Runtime::busy_buffer() {
  PooledBuffer buffer = must(pool.take(kSize));
  must(stream.fill(buffer.span(), std::byte{0}));
  must(add_one(stream, buffer.span()));
  bed.forget_calls();
  return buffer;
}

std::vector<CUdeviceptr> Runtime::stock(const Pool& stocked, const std::vector<std::size_t>& sizes) {
  std::vector<PooledBuffer> buffers(sizes.size());
  std::ranges::transform(sizes, buffers.begin(), [&](std::size_t size) { return must(stocked.take(size)); });
  std::vector<CUdeviceptr> addresses;
  for (PooledBuffer& buffer : buffers) {
    addresses.push_back(buffer.span().address());
    must(std::move(buffer).recycle());
  }
  return addresses;
}

void Runtime::fill_behind_its_back(CUstream on, DeviceSpan bytes) const {
  EXPECT_THAT(driver.cuMemsetD8Async(bytes.address(), 1, bytes.size(), on), Succeeds());
}

CUstream Runtime::raw_stream() {
  EXPECT_THAT(driver.cuStreamCreate(&raw_streams_.emplace_back(), CU_STREAM_NON_BLOCKING), Succeeds());
  return raw_streams_.back();
}

bool Runtime::is_all(const Stream& on, DeviceSpan bytes, int value) {
  std::vector<std::byte> host(bytes.size());
  must(on.download(host, bytes));
  return !host.empty() && host == std::vector(host.size(), static_cast<std::byte>(value));
}

void Runtime::throw_from_next(Entry entry) {
  answer_next(entry, [](Call&, const Driver&) -> CUresult { throw std::domain_error{"from the table"}; });
}

void Runtime::poison(const Context& victim) {
  fail_next_wait();
  EXPECT_THAT(victim.synchronize(), FailsWith(failed_wait()));
  bed.forget_calls();
}

testing::AssertionResult Runtime::made(std::string_view names) {
  std::string seen;
  for (const std::string_view name : bed.call_names()) {
    if (name != "cuCtxSetCurrent") seen.append(seen.empty() ? "" : " ").append(name);
  }
  bed.forget_calls();
  return testing::AssertionResult{seen == names} << "the calls were \"" << seen << '"';
}

testing::AssertionResult Runtime::sunk(const std::vector<Error>& errors) {
  const std::scoped_lock lock{sink_mutex_};
  const std::vector<Error> seen = std::exchange(sunk_, {});
  return testing::AssertionResult{seen == errors} << "the sink had " << testing::PrintToString(seen);
}

testing::AssertionResult Runtime::keeps(const QuarantineTotals& totals) const {
  const QuarantineTotals seen = context.quarantine().totals();
  return testing::AssertionResult{seen == totals} << "the quarantine has " << testing::PrintToString(seen);
}

}  // namespace test
}  // namespace misfire
