// Scenarios a second on one core: generated, run on a fresh fake, predicted and checked. The baseline has no
// operations, so it is the cost of opening and closing alone.
#include <benchmark/benchmark.h>
#include <misfire/model/scenario.h>

namespace misfire::model {
namespace {

void scenarios(benchmark::State& state, std::size_t operations) {
  std::uint64_t seed = 0;
  for ([[maybe_unused]] const auto iteration : state) {
    if (const Verdict verdict = run(random_scenario(seed++, operations)); verdict.disagreement) {
      state.SkipWithError(verdict.disagreement->c_str());
      break;
    }
  }
  state.SetItemsProcessed(state.iterations());
}

BENCHMARK_CAPTURE(scenarios, baseline_of_no_operations, 0)->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(scenarios, of_30_operations, 30)->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace misfire::model
