// call_loop time: prints the nanoseconds that a driver call takes, at best.
// call_loop work: makes 100 calls and computes for a few milliseconds, whatever they answer.
// call_loop stacks FILE: appends the nanoseconds of a call from a new call stack, and from one that has been
// seen.
#include <cuda.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <numeric>
#include <string_view>
#include <vector>

namespace {

using Nanoseconds = std::chrono::duration<double, std::nano>;

/// Keeps the calls of `descend` apart.
volatile int side = 0;

/// Each number below 2 to the power of `depth` takes another way down.
[[gnu::noinline]] void descend(int depth, unsigned way) {
  if (depth == 0) {
    cuStreamQuery(nullptr);
    side = 0;
  } else if (way % 2 == 0) {
    descend(depth - 1, way / 2);
    side = 1;
  } else {
    descend(depth - 1, way / 2);
    side = 2;
  }
}

double time_stacks() {
  constexpr int kDepth = 10;
  constexpr unsigned kWays = 1U << kDepth;
  const auto start = std::chrono::steady_clock::now();
  for (unsigned way = 0; way < kWays; ++way) descend(kDepth, way);
  return Nanoseconds{std::chrono::steady_clock::now() - start}.count() / kWays;
}

}  // namespace

int main(int count, char** words) {
  constexpr int kCalls = 1'000'000;
  cuInit(0);
  if (count == 2 && std::string_view{words[1]} == "work") {
    int devices = 0;
    for (int call = 0; call < 100; ++call) cuDeviceGetCount(&devices);
    volatile unsigned sum = 0;
    for (unsigned step = 0; step < 10'000'000; ++step) sum = sum * 3 + step;
    return 0;
  }
  if (count == 3) {
    std::vector<double> times(100);
    std::ranges::generate(times, time_stacks);
    std::ofstream{words[2], std::ios::app}
        << times.front() << ' '
        << std::reduce(times.begin() + 1, times.end()) / static_cast<double>(times.size() - 1) << '\n';
    return 0;
  }
  Nanoseconds best = std::chrono::hours{1};
  for (int round = 0; round < 20; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (int call = 0; call < kCalls; ++call) cuStreamQuery(nullptr);
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  std::printf("%f\n", best.count() / kCalls);
}
