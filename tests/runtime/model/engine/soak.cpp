// scenario_soak [COUNT [FIRST_SEED]]: runs random scenarios, and prints each kind of disagreement once, with
// a scenario that is cut down to it.
#include <misfire/model/scenario.h>

#include <charconv>
#include <chrono>
#include <iostream>
#include <set>

namespace misfire::model {
namespace {

constexpr std::size_t kOperations = 30;
constexpr std::size_t kMostFailures = 30;

Scenario shrink(Scenario scenario) {
  const auto keep_if_failing = [&](const Scenario& simpler) {
    if (run(simpler).disagreement) scenario = simpler;
  };
  for (std::size_t before = 0; before != scenario.operations.size();) {
    before = scenario.operations.size();
    keep_if_failing({{}, scenario.operations});
    for (std::size_t index = before; index-- > 0;) {
      Scenario simpler = scenario;
      simpler.operations[index].faults = {};
      keep_if_failing(simpler);
      simpler.operations.erase(simpler.operations.begin() + static_cast<std::ptrdiff_t>(index));
      keep_if_failing(simpler);
    }
  }
  return scenario;
}

int soak(std::uint64_t count, std::uint64_t first_seed) {
  const auto start = std::chrono::steady_clock::now();
  Coverage coverage;
  std::set<std::string> kinds;
  std::uint64_t done = 0;
  std::size_t failures = 0;
  for (; done < count && failures < kMostFailures; ++done) {
    const Scenario scenario = random_scenario(first_seed + done, kOperations);
    const Verdict verdict = run(scenario);
    coverage += verdict.coverage;
    if (!verdict.disagreement) continue;
    ++failures;
    const Scenario smallest = shrink(scenario);
    const std::string why = run(smallest).disagreement.value_or("");
    if (kinds.insert(why.substr(0, why.find('('))).second) {
      std::cout << "seed " << first_seed + done << ", " << narrate(smallest) << '\n';
    }
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  std::cout << done << " scenarios, " << failures << " disagreements, " << elapsed.count() << " s\n"
            << coverage << '\n';
  return failures == 0 ? 0 : 1;
}

bool parse(std::string_view text, std::uint64_t& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc{} && end == text.data() + text.size();
}

}  // namespace
}  // namespace misfire::model

int main(int argc, char** argv) {
  using misfire::model::parse;
  std::uint64_t count = 1'000'000;
  std::uint64_t first_seed = 0;
  if (argc > 3 || (argc > 1 && !parse(argv[1], count)) || (argc > 2 && !parse(argv[2], first_seed))) {
    std::cerr << "usage: scenario_soak [COUNT [FIRST_SEED]], both whole numbers\n";
    return 2;
  }
  return misfire::model::soak(count, first_seed);
}
