#include "tally.h"

#include <gtest/gtest.h>

#include <sys/mman.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <functional>
#include <string_view>

namespace misfire::conformance {
namespace {

struct Tally {
  std::atomic<std::size_t> answers;
  std::atomic<std::size_t> questions;
  /// The hashes of the questions, in an open table.
  std::array<std::atomic<std::size_t>, 1 << 15> seen;
};

/// Shared, since a real driver is asked in child processes.
Tally* map_tally() noexcept {
  void* memory = mmap(nullptr, sizeof(Tally), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  return memory == MAP_FAILED ? nullptr : new (memory) Tally{};
}

Tally* const tally = map_tally();

class TallyPrinter final : public testing::Environment {
  void TearDown() override {
    if (tally == nullptr || tally->answers == 0) return;
    std::printf("Checked %zu answers to %zu different questions.\n", tally->answers.load(),
                tally->questions.load());
  }
};

[[maybe_unused]] const auto* const tally_printer = testing::AddGlobalTestEnvironment(new TallyPrinter);

}  // namespace

void tally_answer(const char* question, const char* file, int line) noexcept {
  if (tally == nullptr) return;
  ++tally->answers;
  const std::hash<std::string_view> hash;
  const std::size_t key = hash(question) * 31 + hash(file) + static_cast<std::size_t>(line);
  for (std::size_t step = 0; step < tally->seen.size(); ++step) {
    std::size_t found = 0;
    if (tally->seen[(key + step) % tally->seen.size()].compare_exchange_strong(found, key))
      ++tally->questions;
    if (found == 0 || found == key) return;
  }
}

}  // namespace misfire::conformance
