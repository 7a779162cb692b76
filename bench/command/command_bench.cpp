// What the drop-in adds to a call, and what a sweep adds to its runs.
#include <benchmark/benchmark.h>
#include <misfire/detail/processors.h>

#include "base/temporary_folder.h"
#include "launch/child.h"
#include "stopwatch.h"

#include <fstream>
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

/// What a command adds to a call that is twelve frames deep. A sweep's first run is a clean one.
void stack_cost(benchmark::State& state, const char* subcommand, const char* rule) {
  const TemporaryFolder folder;
  const auto times_of = [&](const std::string& name, std::vector<std::string> command) {
    command.insert(command.end(), {kLoop, "stacks", folder.path() / name});
    output_of(std::move(command), MISFIRE_IDLE_DRIVER);
    std::pair<double, double> times;
    std::ifstream{folder.path() / name} >> times.first >> times.second;
    return times;
  };
  for ([[maybe_unused]] const auto iteration : state) {
    const auto direct = times_of("direct", {});
    const auto through =
        times_of("through", {kMisfire, subcommand, "--driver", "real", "--inject", rule, "--"});
    state.counters["direct_ns"] = direct.second;
    state.counters["added_to_new_ns"] = through.first - direct.first;
    state.counters["added_to_known_ns"] = through.second - direct.second;
  }
}

/// The baseline makes as many runs, one after another, on the fake and without the command.
void sweep_overhead(benchmark::State& state) {
  constexpr int kRuns = 103;  // two clean ones, and one for each call
  const unsigned jobs =
      state.range(0) == 0 ? detail::usable_processors() : static_cast<unsigned>(state.range(0));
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
BENCHMARK_CAPTURE(stack_cost, a_rule_with_a_site, "run", "cuStreamQuery:site=stack-000000000000")
    ->Iterations(1);
BENCHMARK_CAPTURE(stack_cost, a_clean_run, "sweep", "cuInit")->Iterations(1);
BENCHMARK(sweep_overhead)->Arg(1)->Arg(0)->Iterations(5)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace misfire::cli
