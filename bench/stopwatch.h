// Times a piece of work, for benchmarks that take turns with their baseline.
#pragma once

#include <chrono>

namespace misfire {

template <class Work>
[[nodiscard]] double seconds_for(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
}

}  // namespace misfire
