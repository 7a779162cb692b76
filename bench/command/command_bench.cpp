// What the drop-in adds to a call, and what a sweep adds to its runs.
#include <benchmark/benchmark.h>

#include "launch/child.h"
#include "launch/processors.h"
#include "stopwatch.h"

#include <limits>

namespace misfire::cli {
namespace {

const std::string kMisfire = MISFIRE_BIN "/misfire";
const std::string kLoop = MISFIRE_BIN "/call_loop";

std::string output_of(std::vector<std::string> command, const std::string& libraries) {
  std::string output;
  const Exit exit = run_child({.command = std::move(command),
                               .environment = {"LD_LIBRARY_PATH=" + libraries},
                               .on_output = [&](std::string_view bytes) { output += bytes; },
                               .on_errors = [](std::string_view /*bytes*/) {}});
  if (exit.kind != Exit::Kind::exited || exit.number != 0) throw std::runtime_error{"a program failed"};
  return output;
}

void idle_dropin(benchmark::State& state, const char* setting) {
  for ([[maybe_unused]] const auto iteration : state) {
    const double direct = std::stod(output_of({kLoop, "time"}, MISFIRE_IDLE_DRIVER));
    const double through =
        std::stod(output_of({kMisfire, "run", "--driver", "real", "--inject", setting, "--", kLoop, "time"},
                            MISFIRE_IDLE_DRIVER));
    state.counters["direct_ns"] = direct;
    state.counters["added_ns"] = through - direct;
  }
}

/// The baseline makes as many runs, one after another, on the fake and without the command.
void sweep_overhead(benchmark::State& state) {
  constexpr int kRuns = 103;  // two clean ones, and one for each call
  const unsigned jobs = state.range(0) == 0 ? usable_processors() : static_cast<unsigned>(state.range(0));
  double own = std::numeric_limits<double>::infinity();
  double swept = own;
  for ([[maybe_unused]] const auto iteration : state) {
    own = std::min(own, seconds_for([] {
                     for (int run = 0; run < kRuns; ++run)
                       output_of({kLoop, "work"}, MISFIRE_BIN "/../lib/misfire");
                   }));
    swept = std::min(
        swept, seconds_for([&] {
          output_of({kMisfire, "sweep", "--all", "--jobs", std::to_string(jobs), "--", kLoop, "work"}, "");
        }));
  }
  state.counters["jobs"] = jobs;
  state.counters["run_ms"] = own / kRuns * 1000;
  state.counters["times_ideal"] = swept / (own / jobs);
}

BENCHMARK_CAPTURE(idle_dropin, no_rules, "seed=1")->Iterations(1)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(idle_dropin, a_rule_for_another_call, "cuMemAlloc")
    ->Iterations(1)
    ->Unit(benchmark::kMillisecond);
BENCHMARK(sweep_overhead)->Arg(1)->Arg(0)->Iterations(5)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace misfire::cli
