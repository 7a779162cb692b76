// Prints the nanoseconds that CUB's caching allocator needs for a take and a return, on a stream that has
// work pending, in its best batch. It is a program apart because it needs cudart.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cub/util_allocator.cuh>
#include <limits>

namespace {

constexpr std::size_t kBytes = 1 << 20;
constexpr int kTurns = 40;
constexpr int kBatches = 10;
constexpr int kPairs = 500;

__global__ void stay_busy(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) __nanosleep(100'000);
}

void must(cudaError_t code) {
  if (code == cudaSuccess) return;
  std::fprintf(stderr, "cub_pool: %s\n", cudaGetErrorString(code));
  std::exit(EXIT_FAILURE);
}

double nanoseconds_a_pair(cub::CachingDeviceAllocator& allocator, cudaStream_t stream) {
  const auto start = std::chrono::steady_clock::now();
  for (int done = 0; done < kPairs; ++done) {
    void* address = nullptr;
    must(allocator.DeviceAllocate(0, &address, kBytes, stream));
    must(allocator.DeviceFree(0, address));
  }
  return std::chrono::duration<double, std::nano>{std::chrono::steady_clock::now() - start}.count() / kPairs;
}

}  // namespace

int main() {
  cudaStream_t stream = nullptr;
  must(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  cub::CachingDeviceAllocator allocator;
  double best = std::numeric_limits<double>::infinity();
  for (int turn = 0; turn < kTurns; ++turn) {
    stay_busy<<<1, 1, 0, stream>>>(20'000'000);
    must(cudaGetLastError());
    for (int batch = 0; batch < kBatches; ++batch) {
      const double each = nanoseconds_a_pair(allocator, stream);
      if (cudaStreamQuery(stream) != cudaErrorNotReady) break;
      best = std::min(best, each);
    }
    must(cudaStreamSynchronize(stream));
  }
  std::printf("%.1f\n", best);
}
