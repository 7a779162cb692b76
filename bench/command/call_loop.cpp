// call_loop time: prints the nanoseconds that a driver call takes, at best.
// call_loop work: makes 100 calls and computes for a few milliseconds, whatever they answer.
#include <cuda.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string_view>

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
  std::chrono::duration<double, std::nano> best = std::chrono::hours{1};
  for (int round = 0; round < 20; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (int call = 0; call < kCalls; ++call) cuStreamQuery(nullptr);
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  std::printf("%f\n", best.count() / kCalls);
}
