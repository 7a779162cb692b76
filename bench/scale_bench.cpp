// Whether the fake's cost grows faster than the work. Each case gives the ratio of its time, and of its heap,
// at ten times the size.
#include "stopwatch.h"

#include <benchmark/benchmark.h>
#include <malloc.h>
#include <misfire/fake_driver.h>

#include <stdexcept>

namespace misfire {
namespace {

void must(CUresult code) {
  if (code != CUDA_SUCCESS) throw std::runtime_error{"a call gave " + std::to_string(code)};
}

CUdeviceptr new_words(const Driver& cu, std::size_t count) {
  CUdeviceptr words = 0;
  must(cu.cuMemAlloc(&words, 4 * count));
  return words;
}

CUstream new_stream(const Driver& cu) {
  CUstream stream = nullptr;
  must(cu.cuStreamCreate(&stream, 0));
  return stream;
}

void a_chain_of_streams(const Driver& cu, std::size_t size) {
  const CUdeviceptr word = new_words(cu, 1);
  CUevent done = nullptr;
  must(cu.cuEventCreate(&done, 0));
  for (std::size_t job = 0; job < size; ++job) {
    CUstream stream = new_stream(cu);
    must(cu.cuStreamWaitEvent(stream, done, 0));
    must(cu.cuMemsetD32Async(word, 1, 1, stream));
    must(cu.cuEventRecord(done, stream));
  }
}

void streams_that_read_one_word(const Driver& cu, std::size_t size) {
  const CUdeviceptr words = new_words(cu, size + 1);
  must(cu.cuMemsetD32(words, 1, 1));
  for (std::size_t job = 1; job <= size; ++job)
    must(cu.cuMemcpyDtoDAsync(words + 4 * job, words, 4, new_stream(cu)));
  for (std::size_t job = 1; job <= size; ++job) must(cu.cuMemsetD32(words, 2, 1));
}

void a_wide_graph(const Driver& cu, std::size_t size) {
  const CUdeviceptr words = new_words(cu, size);
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  must(cu.cuGraphCreate(&graph, 0));
  for (std::size_t branch = 0; branch < size; ++branch) {
    CUgraphNode node = nullptr;
    const CUDA_MEMSET_NODE_PARAMS fill{words + 4 * branch, 4, 1, 4, 1, 1};
    must(cu.cuGraphAddMemsetNode(&node, graph, nullptr, 0, &fill, nullptr));
  }
  must(cu.cuGraphInstantiate(&executable, graph, 0));
  for (int launch = 0; launch < 2; ++launch) must(cu.cuGraphLaunch(executable, nullptr));
}

/// A sweep asks which objects are busy after each wait that it has failed.
void a_failed_wait(const Driver& cu, std::size_t size) {
  for (std::size_t job = 0; job < size; ++job) must(cu.cuMemsetD32Async(new_words(cu, 1), 1, 1, nullptr));
  benchmark::DoNotOptimize(cu.hooks().busy_objects());
}

void host_functions_between_copies(const Driver& cu, std::size_t size) {
  const CUdeviceptr word = new_words(cu, 1);
  for (std::size_t job = 0; job < size; ++job) {
    void* pinned = nullptr;
    must(cu.cuMemAllocHost(&pinned, 4));
    must(cu.cuMemcpyHtoDAsync(word, pinned, 4, nullptr));
    must(cu.cuLaunchHostFunc(
        nullptr, [](void*) {}, nullptr));
  }
}

void tenfold(benchmark::State& state, void (*queue)(const Driver&, std::size_t)) {
  const auto cost_at = [&](std::size_t size) {
    const FakeDriver fake{{.host_function_grace = std::chrono::hours{1}}};
    const Driver& cu = fake.driver();
    CUcontext context = nullptr;
    must(cu.cuInit(0));
    must(cu.cuCtxCreate(&context, nullptr, 0, 0));
    const auto heap_before = static_cast<double>(mallinfo2().uordblks);
    double heap = 0;
    const double seconds = seconds_for([&] {
      queue(cu, size);
      heap = static_cast<double>(mallinfo2().uordblks) - heap_before;
      must(cu.cuCtxSynchronize());
    });
    return std::pair{seconds, heap};
  };
  for ([[maybe_unused]] const auto iteration : state) {
    const auto [small_time, small_heap] = cost_at(10'000);
    const auto [large_time, large_heap] = cost_at(100'000);
    state.counters["time_ratio"] = large_time / small_time;
    state.counters["heap_ratio"] = large_heap / small_heap;
    state.counters["bytes_each"] = large_heap / 100'000;
  }
}

BENCHMARK_CAPTURE(tenfold, a_chain_of_streams, a_chain_of_streams)->Iterations(1);
BENCHMARK_CAPTURE(tenfold, streams_that_read_one_word, streams_that_read_one_word)->Iterations(1);
BENCHMARK_CAPTURE(tenfold, a_wide_graph, a_wide_graph)->Iterations(1);
BENCHMARK_CAPTURE(tenfold, a_failed_wait, a_failed_wait)->Iterations(1);
BENCHMARK_CAPTURE(tenfold, host_functions_between_copies, host_functions_between_copies)->Iterations(1);

}  // namespace
}  // namespace misfire
