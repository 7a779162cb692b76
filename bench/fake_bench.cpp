// The cost of the fake's simplest calls, and whether it grows with their number.
#include <benchmark/benchmark.h>
#include <misfire/fake_driver.h>

#include <malloc.h>
#include <unistd.h>

#include <fstream>

namespace misfire {
namespace {

struct StartedFake {
  StartedFake() {
    is_ready = cu.cuInit(0) == CUDA_SUCCESS && cu.cuCtxCreate(&context, nullptr, 0, 0) == CUDA_SUCCESS;
  }

  FakeDriver fake;
  const Driver& cu = fake.driver();
  CUcontext context = nullptr;
  bool is_ready = false;
};

struct FakeObjects : StartedFake {
  FakeObjects() {
    CUgraph graph = nullptr;
    is_ready = is_ready && cu.cuStreamCreate(&stream, 0) == CUDA_SUCCESS &&
               cu.cuEventCreate(&event, 0) == CUDA_SUCCESS && cu.cuMemAlloc(&word, 4) == CUDA_SUCCESS &&
               cu.cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL) == CUDA_SUCCESS &&
               cu.cuMemsetD32Async(word, 1, 1, stream) == CUDA_SUCCESS &&
               cu.cuStreamEndCapture(stream, &graph) == CUDA_SUCCESS &&
               cu.cuGraphInstantiate(&executable, graph, 0) == CUDA_SUCCESS;
  }

  [[nodiscard]] CUresult wait_after(CUresult queued) const {
    return queued == CUDA_SUCCESS ? cu.cuStreamSynchronize(stream) : queued;
  }

  CUstream stream = nullptr;
  CUevent event = nullptr;
  CUdeviceptr word = 0;
  CUgraphExec executable = nullptr;
};

void new_fake_with_a_context(benchmark::State& state) {
  for ([[maybe_unused]] const auto iteration : state) {
    if (!StartedFake{}.is_ready) state.SkipWithError("the fake did not start");
  }
}

void calls(benchmark::State& state, CUresult (*call)(const FakeObjects&)) {
  const FakeObjects objects;
  const auto heap_before = static_cast<double>(mallinfo2().uordblks);
  for ([[maybe_unused]] const auto iteration : state) {
    if (!objects.is_ready || call(objects) != CUDA_SUCCESS) {
      state.SkipWithError("a call failed");
      break;
    }
  }
  state.counters["heap_growth"] = static_cast<double>(mallinfo2().uordblks) - heap_before;
}

CUresult record(const FakeObjects& o) { return o.cu.cuEventRecord(o.event, o.stream); }
CUresult query(const FakeObjects& o) { return o.cu.cuEventQuery(o.event); }
CUresult set_current(const FakeObjects& o) { return o.cu.cuCtxSetCurrent(o.context); }
CUresult fill(const FakeObjects& o) { return o.wait_after(o.cu.cuMemsetD32Async(o.word, 1, 1, o.stream)); }
CUresult launch(const FakeObjects& o) { return o.wait_after(o.cu.cuGraphLaunch(o.executable, o.stream)); }

/// A stream and a buffer of its own each time, so that clocks and the record of releases could grow.
CUresult churn(const FakeObjects& o) {
  CUstream stream = nullptr;
  CUdeviceptr word = 0;
  const bool is_done = o.cu.cuStreamCreate(&stream, 0) == CUDA_SUCCESS &&
                       o.cu.cuMemAlloc(&word, 4) == CUDA_SUCCESS &&
                       o.cu.cuMemsetD32Async(word, 1, 1, stream) == CUDA_SUCCESS &&
                       o.cu.cuStreamDestroy(stream) == CUDA_SUCCESS;
  return is_done ? o.cu.cuMemFree(word) : CUDA_ERROR_UNKNOWN;
}

double resident_bytes() {
  double pages = 0;
  std::ifstream{"/proc/self/statm"} >> pages >> pages;
  return pages * static_cast<double>(sysconf(_SC_PAGESIZE));
}

void allocating_60_gb(benchmark::State& state) {
  for ([[maybe_unused]] const auto iteration : state) {
    const StartedFake started;
    const double before = resident_bytes();
    CUdeviceptr memory = 0;
    if (started.cu.cuMemAlloc(&memory, 60'000'000'000) != CUDA_SUCCESS ||
        started.cu.cuMemsetD8(memory, 1, 1) != CUDA_SUCCESS ||
        started.cu.cuCtxSynchronize() != CUDA_SUCCESS) {
      state.SkipWithError("a call failed");
    }
    state.counters["resident_growth"] = resident_bytes() - before;
  }
}

BENCHMARK(allocating_60_gb)->Iterations(1);
BENCHMARK(new_fake_with_a_context)->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(calls, record, record);
BENCHMARK_CAPTURE(calls, query, query);
BENCHMARK_CAPTURE(calls, set_current, set_current);
BENCHMARK_CAPTURE(calls, fill_and_wait, fill)->Iterations(100'000);
BENCHMARK_CAPTURE(calls, fill_and_wait, fill)->Iterations(10'000'000);
BENCHMARK_CAPTURE(calls, five_with_new_objects, churn)->Iterations(20'000);
BENCHMARK_CAPTURE(calls, five_with_new_objects, churn)->Iterations(2'000'000);
BENCHMARK_CAPTURE(calls, launch_graph_and_wait, launch)->Iterations(100'000);
BENCHMARK_CAPTURE(calls, launch_graph_and_wait, launch)->Iterations(10'000'000);

}  // namespace
}  // namespace misfire
