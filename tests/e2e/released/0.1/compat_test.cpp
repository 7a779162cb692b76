// A program written against Misfire 0.1. Later releases must build and pass it unchanged.
// It names nothing in `detail`, and pins no enumerator's number, no layout and no message beyond a keyword.
// NOLINTBEGIN(bugprone-reserved-identifier,performance-unnecessary-value-param): it is kept as it was
// released
#include <misfire/call.h>
#include <misfire/driver.h>
#include <misfire/entry.h>
#include <misfire/fake_driver.h>
#include <misfire/finding.h>
#include <misfire/hooks.h>
#include <misfire/injector.h>
#include <misfire/kernel_launch.h>
#include <misfire/launch_report.h>
#include <misfire/layer.h>
#include <misfire/loader.h>
#include <misfire/plan.h>
#include <misfire/plan_error.h>
#include <misfire/pool_annotations.h>
#include <misfire/result_code.h>
#include <misfire/rule.h>
#include <misfire/runtime.h>
#include <misfire/site.h>
#include <misfire/sweep_report.h>
#include <misfire/testing.h>
#include <misfire/testing/generators.h>
#include <misfire/trace.h>

#include <future>

using namespace misfire;
using namespace std::chrono_literals;
using testing::_, testing::Contains, testing::ElementsAre, testing::HasSubstr, testing::Return;
#define OK(expression) ASSERT_THAT(expression, Succeeds())

namespace {

constexpr std::string_view kPtx = R"(.version 7.0
.target sm_80
.address_size 64
.visible .entry store(.param .u64 p, .param .u32 v) {
  .reg .b64 %rd<2>; .reg .b32 %r<2>;
  ld.param.u64 %rd1, [p]; ld.param.u32 %r1, [v]; st.global.u32 [%rd1], %r1; ret; })";
constexpr CUresult kOom = CUDA_ERROR_OUT_OF_MEMORY, kUnknown = CUDA_ERROR_UNKNOWN;

Result<unsigned> store_42(const Driver& driver) {
  const Result<Context> context = Context::create(driver, {.on_destructor_error = [](const Error&) {}});
  if (!context) return fail(context.error());
  const auto kernel =
      Module::load(*context, kPtx).and_then([](const Module& m) { return m.kernel("store"); });
  if (!kernel) return fail(kernel.error());
  const auto buffer = DeviceBuffer::allocate(*context, 4);
  if (!buffer) return fail(buffer.error());
  const Stream stream = Stream::default_of(*context);
  unsigned value = 0;
  return stream
      .launch(*kernel, LaunchShape{.grid = Extent{.x = 1, .y = 1, .z = 1}, .block{1}, .shared_bytes = 0},
              buffer->span(), 42U)
      .and_then([&] {
        return stream.download(std::as_writable_bytes(std::span{&value, 1}), buffer->span());
      })
      .map([&] { return value; });
}

static_assert(std::is_same_v<Status, tl::expected<void, Error>> && std::is_trivially_copyable_v<DeviceSpan>);
static_assert(std::is_copy_constructible_v<Context> && std::is_copy_constructible_v<Stream> &&
              std::is_copy_constructible_v<Pool>);
static_assert(std::is_nothrow_move_constructible_v<PooledBuffer> &&
              std::is_nothrow_move_constructible_v<QueuedExecution>);
static_assert(PoolOptions::scratch().match == PoolMatch::exact_size &&
              PoolOptions::staging().max_idle_buffers == 8);
// The drop-in's C interface: copies of this header live in other projects.
static_assert(MISFIRE_BLOCK_TAKEN == 0 && MISFIRE_BLOCK_RETURNED == 1 &&
              MISFIRE_BLOCK_RETURNED_IN_ORDER == 2);

TEST(Table, EntriesAndCodes) {
  const EntryInfo& entry = info(Entry::cuMemAlloc);
  EXPECT_TRUE(entry.name == "cuMemAlloc" && entry.symbol == "cuMemAlloc_v2" && entry.errors.front() == kOom);
  EXPECT_TRUE(to_string(entry.call_class) == "alloc" && !entry.queues_work &&
              entry.parameters[1].role == Parameter::Role::input);
  EXPECT_TRUE(find_entry("cuMemAlloc_v2") == Entry::cuMemAlloc && !find_entry("cuNothing"));
  EXPECT_TRUE(all_entries().size() == kEntryCount &&
              all_entries()[index_of(Entry::cuInit)].entry == Entry::cuInit);
  EXPECT_TRUE(result_name(kOom) == "CUDA_ERROR_OUT_OF_MEMORY" && all_results().front().code == CUDA_SUCCESS);
  EXPECT_TRUE(is_sticky(CUDA_ERROR_ILLEGAL_ADDRESS) && !is_sticky(kOom) &&
              describe(kOom) == "CUDA_ERROR_OUT_OF_MEMORY (2)");
}

TEST(Table, LoaderAndPoolAnnotations) {
  EXPECT_TRUE(load_driver({.library = "/no/such/libcuda.so", .initialize = false}).error().reason ==
              LoadError::Reason::no_library);
  EXPECT_THAT(open_driver({.library = "/no/such/libcuda.so"}), FailsWith(ErrorKind::unavailable));
  const Driver driver = open_driver({.library = DROP_IN}).value();
  EXPECT_EQ(store_42(driver).value(), 42U);
  const DeviceBuffer block = DeviceBuffer::allocate(Context::create(driver).value(), 64).value();
  EXPECT_TRUE(misfire_find_pool_listener() != misfire_ignore_pool_event);
  misfire_block_taken(block.span().address(), 64);
  misfire_block_returned_in_order(block.span().address(), 64, CUstream{});
  misfire_block_taken(block.span().address(), 64);
  misfire_block_returned(block.span().address(), 64);
}

TEST(Table, LayersHooksAndTrace) {
  struct Counter final : Layer {
    using Layer::Layer;
    bool wants(const EntryInfo& entry) const override { return entry.call_class == CallClass::alloc; }
    CUresult handle(Call& call) override { return bytes += call.bytes().value_or(0), next().invoke(call); }
    void block_taken(const PoolBlock& block) noexcept override {
      taken += block.bytes, Layer::block_taken(block);
    }
    std::size_t bytes = 0, taken = 0;
  };
  const FakeDriver fake;
  const auto counter = std::make_shared<Counter>(fake.driver());
  const Driver refusing = intercept(Layer::stack(counter), [](Call& call, const Driver& next) {
    if (call.entry != Entry::cuMemAlloc || call.argument<std::size_t>(1) != 13 || call.bits(1) != 13U)
      return next.invoke(call);
    return call.clear_outputs(), kOom;
  });
  std::size_t seen = 0;
  TraceLog log{trace(refusing, [&](const TraceRecord&) { ++seen; })};
  const Pool pool = Pool::create(Context::create(log.driver()).value()).value();
  OK(pool.take(64));
  EXPECT_TRUE(counter->bytes == 64 && counter->taken == 64 && seen == log.records().size());
  log.clear();
  CUdeviceptr address = 1;
  EXPECT_THAT(log.driver().cuMemAlloc(&address, 13), FailsWith(kOom));
  const TraceRecord record = log.records().at(0);
  EXPECT_TRUE(record.entry == Entry::cuMemAlloc && record.result == kOom && record.bytes == 13U &&
              record.arguments[1].bits == 13U);
  EXPECT_TRUE(site_name(record.site).starts_with("compat_test.cpp:") &&
              site_function(CallSite::current()) == "TestBody");
  EXPECT_THAT(to_string(record), HasSubstr("cuMemAlloc("));
  Hooks& hooks = log.driver().hooks();
  EXPECT_EQ(hooks.identity(), fake.driver().hooks().identity());
}

TEST(Faults, RulesAndPlans) {
  const Rule rule = Rule{Entry::cuMemAlloc}
                        .error(kOom)
                        .effect(Effect::after)
                        .when(2, 8, 3)
                        .probability(0.5)
                        .times(2)
                        .min_bytes(1024);
  EXPECT_EQ(parse_rule("cuMemAlloc:error=out_of_memory:effect=after:when=2..8+3:p=0.5:times=2:min-bytes=1KiB")
                .value(),
            rule);
  EXPECT_TRUE(rule.terms().when == (Occurrences{.first = 2, .last = 8, .step = 3}) &&
              rule.terms().when.contains(5));
  EXPECT_TRUE(rule.code_for(Entry::cuMemAlloc) == kOom && to_string(rule.terms().effect) == "after");
  const Rule launches =
      Rule{CallClass::launch}.kernel("store").site("a.cpp:1").error(kUnknown).sticky().when_from(2).delay(
          1ms);
  const Rule most = Rule::any_call().except(CallClass::query).except(Entry::cuInit).delay(Rule::kForever);
  EXPECT_TRUE(most.covers(Entry::cuMemFree) && !most.covers(Entry::cuInit));
  EXPECT_TRUE(
      Rule{Entry::cuInit}.also(Entry::cuMemFree).also(CallClass::wait).covers(Entry::cuCtxSynchronize));
  EXPECT_THROW((void)rule.when(0), std::invalid_argument);
  const Plan plan{.rules = {rule, launches, most},
                  .seed = 7,
                  .device_memory = 1 << 30,
                  .devices = 2,
                  .driver_version = 12040};
  EXPECT_EQ(parse_plan(to_string(plan)).value(), plan);
  const PlanError error = parse_plan("seed = 1\ncuInit:wen=1", "my.plan").error();
  EXPECT_TRUE(error.source == "my.plan" && error.line == 2 && !error.cause.empty() &&
              to_string(error).starts_with("my.plan:2:"));
  EXPECT_FALSE(load_plan("/no/such.plan"));
}

TEST(Faults, Injector) {
  const FakeDriver fake;
  int heard = 0;
  Injector injector{fake.driver(), Plan{{Rule{Entry::cuLaunchKernel}.error(kUnknown).when(2)}},
                    [&](const Injection&) { ++heard; }};
  injector.add(Rule{Entry::cuMemAllocManaged});
  OK(store_42(injector.driver()));
  EXPECT_THAT(store_42(injector.driver()), FailsWith(kUnknown));
  const Injection fired = injector.injections().at(0);
  EXPECT_TRUE(heard == 1 && fired.rule == 0 && fired.entry == Entry::cuLaunchKernel &&
              fired.code == kUnknown);
  EXPECT_TRUE(fired.effect == Effect::before && fired.occurrence == 2);
  const RuleTally tally = injector.tallies().at(0);
  EXPECT_TRUE(tally.matched == 2 && tally.fired == 1 && injector.unfired_rules().size() == 1);
  injector.clear();
  EXPECT_TRUE(injector.injections().empty());
}

TEST(Fake, OptionsStandInsAndFindings) {
  std::vector<LaunchReport> launches;
  std::vector<Finding> heard;
  const auto ignore = [](std::string_view) {};
  const FakeDriver fake{FakeOptions{.devices = 2,
                                    .device_memory = 1 << 26,
                                    .driver_version = 13000,
                                    .on_message = ignore,
                                    .host_function_grace = 10ms,
                                    .on_finding = [&](const Finding& f) { heard.push_back(f); },
                                    .kernel_budget = 1000,
                                    .skip_unrunnable_kernels = false,
                                    .on_skipped_kernel = ignore,
                                    .on_kernel_output = ignore,
                                    .on_launch = [&](const LaunchReport& r) { launches.push_back(r); },
                                    .seed = 3}};
  const Driver& driver = fake.driver();
  EXPECT_EQ(store_42(driver).value(), 42U);
  const LaunchReport report = launches.at(0);
  const AddressRange written = report.writes.at(0);
  EXPECT_TRUE(report.kernel == "store" && report.fault == CUDA_SUCCESS && report.reads.empty() &&
              !report.illegal_access);
  EXPECT_TRUE(written.bytes == 4 && written.contains(written.address) &&
              written.overlaps({.address = written.address, .bytes = 1}));
  fake.register_kernel("store", HostKernel{[](KernelLaunch& launch) {
                         launch.write<unsigned>(launch.parameter<CUdeviceptr>(0), 1)[0] =
                             launch.parameter<unsigned>(1) + launch.grid().x + launch.block().y;
                       }});
  EXPECT_EQ(store_42(driver).value(), 44U);
  EXPECT_TRUE(fake.counts() == FakeCounts{});
  const Context context = Context::create(driver, {.device = 1}).value();
  CUdeviceptr address = 0;
  EXPECT_THAT(driver.cuMemAlloc(&address, 1 << 27), FailsWith(kOom));
  OK(driver.cuMemAlloc(&address, 64));
  OK(driver.cuMemsetD8Async(address, 0, 64, nullptr));
  const FakeCounts alive = fake.counts();
  EXPECT_TRUE(fake.is_in_use(address, 64) && alive.contexts == 1 && alive.allocations == 1 &&
              alive.allocated_bytes == 64 && alive.queued_work == 1);
  OK(driver.cuMemFree(address));
  EXPECT_NE(driver.cuMemFree(address), CUDA_SUCCESS);
  ASSERT_THAT(fake, HasFinding(FindingKind::double_free));
  EXPECT_TRUE(heard == fake.findings() && to_string(heard[0]).starts_with("double-free") &&
              heard[0].steps.back().call == "cuMemFree");
  EXPECT_THAT(FakeDriver::modelled_entries(), Contains(Entry::cuMemAlloc));
  const FakeDriver ended;
  ended.shut_down();
  EXPECT_THAT(ended.driver().cuInit(0), FailsWith(CUDA_ERROR_DEINITIALIZED));
}

TEST(Fake, HearsOfAnyPoolThroughHooks) {
  const FakeDriver fake;
  const Context context = Context::create(fake.driver()).value();
  const DeviceBuffer memory = DeviceBuffer::allocate(context, 64).value();
  const PoolBlock block{.address = memory.span().address(),
                        .bytes = 64,
                        .ordered_by = std::nullopt,
                        .site = CallSite::current()};
  fake.driver().hooks().block_taken(block);
  OK(Stream::default_of(context).fill(memory.span(), std::byte{0}));
  fake.driver().hooks().block_returned(block);
  OK(context.synchronize());
  EXPECT_THAT(fake.findings(), HasFinding(FindingKind::use_after_free));
  fake.driver().hooks().fault_device(CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_THAT(context.synchronize(), FailsWith(CUDA_ERROR_ILLEGAL_ADDRESS));
}

TEST(Runtime, Errors) {
  const Error p = Error::invalid_argument("p"), y = Error::driver(Entry::cuCtxSynchronize, kUnknown);
  const Error both = select_uncertain_completion(p, y);
  EXPECT_TRUE(both == Error::completion_failed(p, y) && *both.primary() == p && *both.secondary() == y &&
              both.root() == p);
  EXPECT_TRUE(select_uncertain_completion(p, {}) == Error::state_poisoned(p) &&
              select_uncertain_completion(y, {}) == y);
  EXPECT_TRUE(y.call() == "cuCtxSynchronize" && y.code() == kUnknown &&
              Error::kernel_status("k", 3).status() == 3);
  EXPECT_TRUE(to_string(Error::resource_release_failed(p, y).kind()) == "ResourceReleaseFailed");
  EXPECT_THAT(both.message(), HasSubstr("CompletionFailed"));
  EXPECT_THAT(checked_bytes(SIZE_MAX, 2), FailsWith(Error::length_too_large(SIZE_MAX, 2)));
}

struct OnDevice : testing::Test {
  Testbed bed;
  std::vector<Error> sunk;
  Context context =
      Context::create(bed.driver(), {.device = 0,
                                     .strict = false,
                                     .on_destructor_error = [this](const Error& e) { sunk.push_back(e); },
                                     .host_memory = &bed.host_memory()})
          .value();
  Stream stream = Stream::create(context).value();
  Pool pool = Pool::create(context, {.match = PoolMatch::first_fit,
                                     .max_waste_percent = 50,
                                     .max_idle_bytes = 1 << 20,
                                     .max_idle_buffers = 4,
                                     .max_idle_sizes = 4,
                                     .max_buffer_bytes = PoolOptions::kUnlimited})
                  .value();
  void TearDown() override { EXPECT_THAT(bed, HasNoFindings()); }
};

TEST_F(OnDevice, CopiesEventsAndStages) {
  const StagingPool staging = StagingPool::create(context).value();
  PinnedBuffer host = staging.take(8).value();
  DeviceBuffer a = DeviceBuffer::allocate(context, 8).value(), b = DeviceBuffer::allocate(context, 8).value();
  Event start = Event::create(context, Timing::on).value(), end = Event::create(context, Timing::on).value();
  const Stream other = Stream::create(context).value();
  std::ranges::fill(host.bytes(), std::byte{1});
  OK(stream.record(start));
  OK(stream.upload_async(a.span(), host));
  OK(stream.fill(a.span().subspan(4, 4).value(), std::byte{2}));
  OK(stream.record(end));
  EXPECT_TRUE(host.is_in_flight());
  OK(other.follow(end));
  OK(other.copy(b.span(), a.span()));
  OK(other.download_async(host, b.span()));
  OK(context.synchronize());
  OK(end.synchronize());
  EXPECT_TRUE(host.bytes()[3] == std::byte{1} && host.bytes()[4] == std::byte{2} && !host.is_in_flight());
  EXPECT_TRUE(other.is_idle().value() && end.is_complete().value() &&
              end.elapsed_since(start).value() >= 1us);
  EXPECT_THAT(stream.upload(a.span().subspan(0, 4).value(), host.bytes()),
              FailsWith(ErrorKind::output_too_small));
  const auto work = [&] { return stream.fill(a.span(), std::byte{3}); };
  EXPECT_TRUE(run_stage(stream, work, {.timing = Timing::on, .range = "fill"}).value() >= 1us);
  EXPECT_TRUE(run_stage(context, work, StageOptions{.timing = Timing::off}).value() == 0us);
  OK(submit_stage_without_waiting(context, work, "fill"));
  OK(stream.synchronize());
  OK(std::move(host).recycle());
  EXPECT_EQ(staging.stats().retained_buffers, 1U);
  OK(staging.trim());
  OK(std::move(b).free());
  const KernelRangedOutput ranged{
      .buffer = std::move(a), .ranges = {ByteRange{.offset = 2, .bytes = 4}}, .counters = {}};
  EXPECT_TRUE(ranged.item(0)->size() == 4 && !ranged.item(1) && KernelOutput{}.buffer.size() == 0 &&
              KernelBatchOutput{}.buffers.empty());
}

TEST_F(OnDevice, PoolsGuardsAndQueuedWork) {
  ReuseGuard guard = pool.hold().value();
  OK(pool.take_zeroed(64).value().recycle());
  EXPECT_TRUE(guard.is_live() && pool.stats().deferred_buffers == 1 && pool.stats().holds == 1);
  OK(guard.synchronize_pool_context());
  OK(std::move(guard).release());
  std::vector<PooledBuffer> buffers;
  buffers.push_back(pool.take(64).value());
  EXPECT_TRUE(pool.owns(buffers[0]) && pool.context() == context);
  const PoolStats stats = pool.stats();
  EXPECT_TRUE(stats.retained_bytes == 0 && stats.high_water_bytes == 64 && stats.hits == 1 &&
              stats.misses == 1 && stats.evictions == 0);
  ExecutionCounters counted{.kernel_dispatches = 2,
                            .copy_kernel_dispatches = 1,
                            .decode_kernel_dispatches = 1,
                            .used_hardware_decoder = true};
  const auto work = [&](std::span<const PooledBuffer> mine) {
    return stream.fill(mine.empty() ? DeviceSpan{} : mine[0].span(), std::byte{1}).map([&] {
      return counted;
    });
  };
  QueuedExecution queued = QueuedExecution::submit(pool, stream, std::move(buffers), work).value();
  EXPECT_TRUE(queued.buffers().size() == 1 && queued.counters() == counted);
  EXPECT_TRUE(std::move(queued).finish().value() == counted);
  EXPECT_TRUE(QueuedExecution::submit(pool, {}, work).value().release_after_completion().value() == counted);
  EXPECT_EQ((counted += ExecutionCounters{1}).kernel_dispatches, 3U);
  const CUdeviceptr bound = pool.take_zeroed(64, stream)->span().address();
  EXPECT_EQ((PooledKernelOutput{pool.take(64, stream).value(), counted}.buffer.span().address()), bound);
  const Error mine = Error::invalid_argument("mine");
  EXPECT_EQ(pool.hold().value().synchronize_then_error(mine), mine);
  EXPECT_EQ(pool.hold().value().release_after_recoverable_error(mine), mine);
  OK(pool.hold().value().synchronize_and_release());
  OK(pool.trim());
  bed.host_memory().fail_at(1);
  EXPECT_THAT(StagingPool::create(context), FailsWith(ErrorKind::host_allocation_failed));
  EXPECT_EQ(bed.host_memory().failures(), 1U);
  pool.hold().value().abandon();
  EXPECT_EQ(context.quarantine().totals().holds, 1U);
}

TEST_F(OnDevice, PoisonAndQuarantine) {
  const Module module = Module::load(context, std::as_bytes(std::span{kPtx})).value();
  EXPECT_THAT(module.kernel("absent"), FailsWith(CUDA_ERROR_NOT_FOUND));
  EXPECT_TRUE(!context.is_poisoned() && module.handle() && module.kernel("store")->handle());
  bed.inject(Rule{Entry::cuMemFree}.error(kUnknown));
  OK(DeviceBuffer::allocate(context, 64));
  ASSERT_TRUE(sunk.size() == 1 && context.is_poisoned() && context.poison_cause() == sunk[0]);
  EXPECT_THAT(pool.take(64), FailsWith(ErrorKind::state_poisoned));
  EXPECT_THAT(context.synchronize_then_error(Error::host_allocation_failed()),
              FailsWith(ErrorKind::state_poisoned));
  const Quarantine kept = context.quarantine();
  EXPECT_TRUE(kept.totals() == (QuarantineTotals{.buffers = 1, .bytes = 64, .handles = 0, .holds = 0}));
  const QuarantinedBuffer buffer = kept.buffers().at(0);
  EXPECT_TRUE(buffer.kind == MemoryKind::device && buffer.address != 0 &&
              Quarantine::process_totals().bytes >= buffer.bytes);
}

TEST(Runtime, BesideOtherCode) {
  const Testbed bed;
  const Context context = Context::borrow_primary(bed.driver()).value();
  EXPECT_TRUE(context == Context::borrow_primary(bed.driver()).value());
  CUdeviceptr address = 0;
  CUstream handle = nullptr;
  OK(context.call(OperationClass::stateful, Entry::cuMemAlloc,
                  [&](const Driver& d) { return d.cuMemAlloc(&address, 64); }));
  OK(context.call(OperationClass::stateful, Entry::cuStreamCreate,
                  [&](const Driver& d) { return d.cuStreamCreate(&handle, 0); }));
  const Stream stream = Stream::borrow(context, handle).value();
  OK(stream.fill(context.foreign_span(address, 64).value(), std::byte{0}));
  OK(context.call(OperationClass::blocking, Entry::cuStreamSynchronize,
                  [&](const Driver& d) { return d.cuStreamSynchronize(handle); }));
  EXPECT_TRUE(stream.handle() == handle && stream.context().handle() == context.handle() &&
              !context.foreign_span(address, 65));
}

TEST(Kit, TestbedAndParking) {
  int prepared = 0;
  Testbed bed{"cuLaunchKernel:error=unknown:when=1",
              {.fake = {.devices = 1}, .prepare = [&](const FakeDriver&) { ++prepared; }, .driver = {}}};
  EXPECT_THAT(store_42(bed.driver()),
              FailsWith(testing::Matcher<Error>{testing::Property(&Error::kind, ErrorKind::driver)}));
  EXPECT_TRUE(prepared == 1 && bed.count(Entry::cuLaunchKernel) == 1 && bed.injections().size() == 1 &&
              bed.fake().counts().contexts == 0);
  bed.inject("cuMemAllocManaged");
  bed.allow_unfired_rules();
  bed.forget_calls();
  std::future<CUresult> started;
  const ParkedCall parked = bed.park(Entry::cuInit, ParkAt::exit, 1);
  started = std::async(std::launch::async, [&] { return bed.driver().cuInit(0); });
  parked.wait();
  EXPECT_TRUE(parked.has_arrived() && bed.calls().empty());
  parked.resume();
  OK(started.get());
  EXPECT_THAT(bed.call_names(), ElementsAre("cuInit"));
  const Parking parking{bed.driver()};
  EXPECT_FALSE(parking.park(Entry::cuMemFree).has_arrived());
  FailingMemory memory;
  memory.fail_from(1);
  EXPECT_THROW((void)memory.allocate(8), std::bad_alloc);
  EXPECT_EQ(testing::PrintToString(kOom), describe(kOom));
}

TEST(Kit, Mock) {
  const FakeDriver fake;
  MockDriver mock{fake.driver()};
  ON_CALL(mock, cuInit(_)).WillByDefault(PassOn());
  EXPECT_CALL(mock, cuInit).Times(2);
  EXPECT_CALL(mock, cuMemAlloc(_, 4)).WillOnce(PassOn()).WillRepeatedly(Return(kOom));
  EXPECT_EQ(store_42(mock.driver()).value(), 42U);
  EXPECT_THAT(store_42(mock.driver()), FailsWith(kOom));
}

TEST(Kit, SweepsAndGenerators) {
  std::size_t plans = 0;
  const SweepReport good =
      sweep(store_42, {.depth = 2, .per_site = 2, .back_end = {}, .on_run = [&](const Plan&) { ++plans; }});
  EXPECT_THAT(good, HasNoFindings());
  EXPECT_TRUE(good.complete && good.error.empty() && good.count(SweepRun::Outcome::reported) > 0 &&
              plans >= good.runs.size());
  EXPECT_TRUE(!summary_of(good).empty() && !good.runs[0].call.empty() && parse_plan(good.runs[0].plan));
  const SweepReport bad = sweep([](Driver driver) { return store_42(driver).value_or(0); });
  ASSERT_THAT(bad, HasFinding(FindingKind::swallowed_error));
  const Testbed again{bad.findings[0].plan};
  EXPECT_TRUE(!store_42(again.driver()) && !bad.findings[0].injected_call.empty());
  const std::vector<Entry> calls = calls_made_by(store_42);
  EXPECT_TRUE(rc::check([&] {
    Testbed bed{*any_plan(calls, 3)};
    bed.inject(*any_rule(calls));
    bed.allow_unfired_rules();
    RC_ASSERT(store_42(bed.driver()).value_or(42) == 42U && bed.findings().empty());
  }));
}

}  // namespace
// NOLINTEND(bugprone-reserved-identifier,performance-unnecessary-value-param)
