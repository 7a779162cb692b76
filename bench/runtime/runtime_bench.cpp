// What the runtime's safety costs on a GPU. Each benchmark takes turns with its baseline, so that both meet
// the same clock speeds and the same neighbours.
#include <benchmark/benchmark.h>
#include <misfire/runtime.h>

#include <algorithm>
#include <atomic>
#include <barrier>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <thread>
#include <vector>

#include "stopwatch.h"

namespace misfire {
namespace {

constexpr std::string_view kKernels = R"(
.version 8.0
.target sm_75
.address_size 64

.visible .entry nothing(.param .u64 buffer) { ret; }

.visible .entry busy(.param .u64 nanoseconds) {
  .reg .u64 %now, %end;
  .reg .pred %done;
  ld.param.u64 %end, [nanoseconds];
  mov.u64 %now, %globaltimer;
  add.u64 %end, %end, %now;
doze:
  nanosleep.u32 100000;
  mov.u64 %now, %globaltimer;
  setp.ge.u64 %done, %now, %end;
  @!%done bra doze;
  ret;
}
)";

constexpr std::size_t kBytes = 1 << 20;

template <class T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error{result.error().message()};
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

void must(CUresult code) {
  if (code != CUDA_SUCCESS) throw std::runtime_error{"a baseline's call gave error " + std::to_string(code)};
}

/// The driver's own functions, so that no baseline pays for the table.
struct RawCalls {
  template <class Function>
  static Function* find(const Driver& driver, const char* name) {
    void* address = nullptr;
    must(driver.cuGetProcAddress(name, &address, 12000, CU_GET_PROC_ADDRESS_LEGACY_STREAM, nullptr));
    if (address == nullptr) throw std::runtime_error{std::string{"the driver has no "} + name};
    return reinterpret_cast<Function*>(address);
  }

  explicit RawCalls(const Driver& driver)
      : launch{find<decltype(cuLaunchKernel)>(driver, "cuLaunchKernel")},
        wait{find<decltype(cuStreamSynchronize)>(driver, "cuStreamSynchronize")},
        allocate{find<decltype(cuMemAllocAsync)>(driver, "cuMemAllocAsync")},
        free{find<decltype(cuMemFreeAsync)>(driver, "cuMemFreeAsync")} {}

  decltype(cuLaunchKernel)* launch;
  decltype(cuStreamSynchronize)* wait;
  decltype(cuMemAllocAsync)* allocate;
  decltype(cuMemFreeAsync)* free;
};

struct Gpu {
  [[nodiscard]] CUresult launch_raw(const Stream& stream) const {
    CUdeviceptr address = span.address();
    void* parameters[] = {&address};
    return raw.launch(nothing.handle(), 1, 1, 1, 1, 1, 1, 0, stream.handle(), parameters, nullptr);
  }
  [[nodiscard]] Status launch_gated(const Stream& stream) const { return stream.launch(nothing, {}, span); }

  const Driver driver = must(open_driver());
  const RawCalls raw{driver};
  const Context context = must(Context::create(driver));
  const Module module = must(Module::load(context, kKernels));
  const Kernel nothing = must(module.kernel("nothing"));
  const Kernel busy = must(module.kernel("busy"));
  const DeviceBuffer buffer = must(DeviceBuffer::allocate(context, kBytes));
  const DeviceSpan span = buffer.span();
};

template <class Step>
double nanoseconds_each(int count, Step step) {
  const auto repeat = [&] {
    for (int done = 0; done < count; ++done) step();
  };
  return seconds_for(repeat) * 1e9 / count;
}

double median_of(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// Each side gives the nanoseconds of one step. Returns the median of ours over the baseline's.
template <class Ours, class Baseline>
double take_turns(benchmark::State& state, Ours ours, Baseline baseline) {
  std::vector<double> our_times;
  std::vector<double> baseline_times;
  std::vector<double> ratios;
  for ([[maybe_unused]] const auto turn : state) {
    const bool ours_first = ratios.size() % 2 == 0;
    if (ours_first) our_times.push_back(ours());
    baseline_times.push_back(baseline());
    if (!ours_first) our_times.push_back(ours());
    ratios.push_back(our_times.back() / baseline_times.back());
  }
  state.counters["ours_ns"] = median_of(our_times);
  state.counters["baseline_ns"] = median_of(baseline_times);
  return median_of(ratios);
}

/// Each side is judged by its best batch, as are the allocators of other programs, which cannot take turns
/// with ours.
void pool_take_and_return(benchmark::State& state, const Gpu& gpu) {
  constexpr int kBatches = 10;
  constexpr int kPairs = 500;
  constexpr std::uint64_t kBusyNanoseconds = 10'000'000;
  const Pool pool = must(Pool::create(gpu.context));
  const Stream stream = must(Stream::create(gpu.context));
  const auto improve = [&](std::optional<double>& best, auto pair) {
    must(stream.launch(gpu.busy, {}, kBusyNanoseconds));
    for (int batch = 0; batch < kBatches; ++batch) {
      const double each = nanoseconds_each(kPairs, pair);
      if (must(stream.is_idle())) break;
      best = std::min(each, best.value_or(each));
    }
    must(stream.synchronize());
  };
  const auto ours = [&] {
    const Result<PooledBuffer> taken = pool.take(kBytes, stream);
    if (!taken) throw std::runtime_error{taken.error().message()};
  };
  const auto drivers = [&] {
    CUdeviceptr address = 0;
    must(gpu.raw.allocate(&address, kBytes, stream.handle()));
    must(gpu.raw.free(address, stream.handle()));
  };
  std::optional<double> our_best;
  std::optional<double> drivers_best;
  for ([[maybe_unused]] const auto turn : state) {
    improve(our_best, ours);
    improve(drivers_best, drivers);
  }
  if (!our_best || !drivers_best) throw std::runtime_error{"the stream never had work pending"};
  state.counters["ours_ns"] = *our_best;
  state.counters["baseline_ns"] = *drivers_best;
  state.counters["ratio"] = *drivers_best / *our_best;
  state.counters["at_least"] = 15;
  state.SetLabel("cuMemAllocAsync");
}

void gated_launch(benchmark::State& state, const Gpu& gpu) {
  // Too few to fill the driver's queue, which would make both sides run at the device's pace.
  constexpr int kLaunches = 100;
  const Stream stream = must(Stream::create(gpu.context));
  const auto burst = [&](auto launch) {
    const double each = nanoseconds_each(kLaunches, [&] { must(launch()); });
    must(stream.synchronize());
    return each;
  };
  state.counters["ratio"] = take_turns(
      state, [&] { return burst([&] { return gpu.launch_gated(stream); }); },
      [&] { return burst([&] { return gpu.launch_raw(stream); }); });
  state.counters["at_most"] = 1.02;
  state.SetLabel("cuLaunchKernel");
}

/// Threads that each launch and wait on a stream of their own, a round at a time.
class Crew {
 public:
  enum class Order { gated, raw, stop };

  explicit Crew(const Gpu& gpu) : gpu_{gpu} {
    while (streams_.size() < kThreads) streams_.push_back(must(Stream::create(gpu.context)));
    for (const Stream& stream : streams_) threads_.emplace_back([this, &stream] { serve(stream); });
  }
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew() {
    order_ = Order::stop;
    meeting_.arrive_and_wait();
  }

  [[nodiscard]] double nanoseconds_a_step(Order order) {
    order_ = order;
    const double seconds = seconds_for([this] {
      meeting_.arrive_and_wait();
      meeting_.arrive_and_wait();
    });
    if (has_failed_) throw std::runtime_error{"a thread's launch or wait failed"};
    return seconds * 1e9 / (kThreads * kSteps);
  }

 private:
  static constexpr std::size_t kThreads = 8;
  static constexpr std::size_t kSteps = 300;

  void serve(const Stream& stream) {
    if (gpu_.driver.cuCtxSetCurrent(gpu_.context.handle()) != CUDA_SUCCESS) has_failed_ = true;
    for (meeting_.arrive_and_wait(); order_ != Order::stop; meeting_.arrive_and_wait()) {
      for (std::size_t done = 0; done < kSteps; ++done) {
        if (!step(stream)) has_failed_ = true;
      }
      meeting_.arrive_and_wait();
    }
  }

  [[nodiscard]] bool step(const Stream& stream) const {
    if (order_ == Order::gated) return gpu_.launch_gated(stream) && stream.synchronize();
    return gpu_.launch_raw(stream) == CUDA_SUCCESS && gpu_.raw.wait(stream.handle()) == CUDA_SUCCESS;
  }

  const Gpu& gpu_;
  Order order_ = Order::stop;
  std::atomic<bool> has_failed_ = false;
  std::barrier<> meeting_{kThreads + 1};
  std::vector<Stream> streams_;
  std::vector<std::jthread> threads_;
};

void eight_threads_launch_and_wait(benchmark::State& state, const Gpu& gpu) {
  Crew crew{gpu};
  state.counters["ratio"] = 1 / take_turns(
                                    state, [&] { return crew.nanoseconds_a_step(Crew::Order::gated); },
                                    [&] { return crew.nanoseconds_a_step(Crew::Order::raw); });
  state.counters["at_least"] = 0.9;
  state.SetLabel("raw calls with no lock");
}

/// Google Benchmark's own status is 0 even after SkipWithError.
template <void (*measure)(benchmark::State&, const Gpu&)>
void on_gpu(benchmark::State& state) {
  try {
    measure(state, Gpu{});
  } catch (const std::runtime_error& error) {
    std::fprintf(stderr, "runtime_bench needs a working GPU: %s\n", error.what());
    std::exit(EXIT_FAILURE);
  }
}

BENCHMARK(on_gpu<pool_take_and_return>)->Name("pool_take_and_return")->Iterations(40);
BENCHMARK(on_gpu<gated_launch>)->Name("gated_launch")->Iterations(1001);
BENCHMARK(on_gpu<eight_threads_launch_and_wait>)->Name("eight_threads_launch_and_wait")->Iterations(41);

}  // namespace
}  // namespace misfire
