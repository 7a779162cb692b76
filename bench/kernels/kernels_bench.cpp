// Each kernel's bandwidth as a share of cuMemcpyDtoD's, counting bytes read plus bytes written.
#include <benchmark/benchmark.h>
#include <misfire/kernels/batch.h>
#include <misfire/runtime.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <random>

namespace misfire {
namespace {

constexpr std::size_t kCopyBytes = std::size_t{1} << 30;
constexpr kernels::PlaneSize kPlane{8192, 8192};
constexpr std::size_t kPlaneBytes = 4 * kPlane.samples();
constexpr int kRounds = 15;
/// Queued back to back, so that the time to launch the first is a small part of a round.
constexpr int kRepeats = 20;

template <class T>
T or_exit(Result<T> result) {
  if (!result) {
    std::cerr << "kernels_bench needs a working GPU with 3 GiB free: " << result.error() << '\n';
    std::exit(EXIT_FAILURE);
  }
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

struct Gpu {
  Context context = or_exit(Context::create(or_exit(open_driver())));
  Stream stream = Stream::default_of(context);
  DeviceBuffer source = or_exit(DeviceBuffer::allocate(context, kCopyBytes));
  DeviceBuffer target = or_exit(DeviceBuffer::allocate(context, kCopyBytes));

  /// Zeros could move faster than real data.
  template <class Sample>
  void fill_source() const {
    std::minstd_rand random;
    std::vector<Sample> samples(kCopyBytes / 256 / sizeof(Sample));
    for (Sample& sample : samples)
      sample = static_cast<Sample>(std::uniform_real_distribution{-128.0, 128.0}(random));
    const auto bytes = std::as_bytes(std::span{samples});
    or_exit(stream.upload(source.span(), bytes));
    for (std::size_t filled = bytes.size(); filled < kCopyBytes; filled *= 2) {
      or_exit(stream.copy(or_exit(source.span().subspan(filled, filled)),
                          or_exit(source.span().subspan(0, filled))));
    }
  }

  [[nodiscard]] DeviceSpan plane(std::size_t index) const {
    return or_exit(source.span().subspan(index * kPlaneBytes, kPlaneBytes));
  }

  [[nodiscard]] Status driver_copy() const {
    return context.call(OperationClass::recoverable, Entry::cuMemcpyDtoD, [this](const Driver& driver) {
      return driver.cuMemcpyDtoD(target.span().address(), source.span().address(), kCopyBytes);
    });
  }

  [[nodiscard]] double seconds_for(const auto& queue) const {
    Event start = or_exit(Event::create(context, Timing::on));
    Event end = or_exit(Event::create(context, Timing::on));
    or_exit(stream.record(start));
    for (int repeat = 0; repeat < kRepeats; ++repeat) or_exit(queue());
    or_exit(stream.record(end));
    or_exit(end.synchronize());
    return std::chrono::duration<double>{or_exit(end.elapsed_since(start))}.count() / kRepeats;
  }

  /// The kernel and the baseline take turns, and each is judged by its median round.
  void compare(benchmark::State& state, std::size_t bytes_moved, double at_least, const auto& queue) const {
    std::vector<double> ours;
    std::vector<double> baseline;
    for ([[maybe_unused]] const auto round : state) {
      baseline.push_back(2 * kCopyBytes / seconds_for([this] { return driver_copy(); }));
      const double seconds = seconds_for(queue);
      ours.push_back(static_cast<double>(bytes_moved) / seconds);
      state.SetIterationTime(seconds);
    }
    state.counters["TB/s"] = median_of(ours) / 1e12;
    state.counters["baseline_TB/s"] = median_of(baseline) / 1e12;
    state.counters["ratio"] = median_of(ours) / median_of(baseline);
    state.counters["at_least"] = at_least;
  }
};

void copy_kernel(benchmark::State& state, std::size_t skew) {
  const Gpu gpu;
  gpu.fill_source<float>();
  const auto kernel = or_exit(kernels::ByteCopy::load(gpu.context));
  const DeviceSpan source = or_exit(gpu.source.span().subspan(skew, kCopyBytes - skew));
  gpu.compare(state, 2 * source.size(), 0.95,
              [&] { return kernel.copy(gpu.stream, gpu.target.span(), source); });
}

template <class Sample>
void inverse_level(benchmark::State& state) {
  const Gpu gpu;
  gpu.fill_source<Sample>();
  const auto wavelet = or_exit(kernels::Wavelet<Sample>::load(gpu.context));
  gpu.compare(state, 2 * kPlaneBytes, 0.8,
              [&] { return wavelet.inverse(gpu.stream, gpu.target.span(), gpu.plane(0), {}, kPlane, 1); });
}

template <class Sample>
void colour_store(benchmark::State& state) {
  const Gpu gpu;
  gpu.fill_source<Sample>();
  const auto kernel = or_exit(kernels::ColourStore<Sample>::load(gpu.context));
  const DeviceBuffer status = or_exit(DeviceBuffer::allocate(gpu.context, 4));
  or_exit(gpu.stream.fill(status.span(), std::byte{0}));
  const kernels::ComponentPlanes planes{gpu.plane(0), gpu.plane(1), gpu.plane(2)};
  gpu.compare(state, 3 * kPlaneBytes + 3 * kPlane.samples(), 0.8,
              [&] { return kernel.store(gpu.stream, gpu.target.span(), planes, status.span(), kPlane); });
}

void in_rounds(benchmark::internal::Benchmark* benchmark) {
  benchmark->Iterations(kRounds)->UseManualTime()->Unit(benchmark::kMicrosecond);
}

BENCHMARK_CAPTURE(copy_kernel, aligned, 0)->Apply(in_rounds);
BENCHMARK_CAPTURE(copy_kernel, misaligned, 5)->Apply(in_rounds);
BENCHMARK(inverse_level<std::int32_t>)->Name("inverse_level/5_3")->Apply(in_rounds);
BENCHMARK(inverse_level<float>)->Name("inverse_level/9_7")->Apply(in_rounds);
BENCHMARK(colour_store<std::int32_t>)->Name("colour_store/reversible")->Apply(in_rounds);
BENCHMARK(colour_store<float>)->Name("colour_store/irreversible")->Apply(in_rounds);

}  // namespace
}  // namespace misfire
