#include "decoding/hoisting.h"

#include <algorithm>
#include <unordered_set>

namespace misfire::ptx {

std::vector<std::size_t> lay_out(std::vector<Step>& steps, Routine& routine) {
  std::unordered_map<Row, unsigned> writers;
  for (const Step& step : steps) {
    for (const Row row : step.destinations) ++writers[row];
  }
  // A register with one writer is undefined until that has run, so running it early changes nothing.
  std::unordered_set<Row> fixed;
  std::vector<std::size_t> starts;
  for (Step& step : steps) {
    starts.push_back(routine.instructions.size());
    step.is_hoisted =
        step.is_pure &&
        std::all_of(step.sources.begin(), step.sources.end(), [&](Row row) { return fixed.contains(row); }) &&
        std::all_of(step.destinations.begin(), step.destinations.end(),
                    [&](Row row) { return writers[row] == 1; });
    if (step.is_hoisted) fixed.insert(step.destinations.begin(), step.destinations.end());
    std::vector<Instruction>& home = step.is_hoisted ? routine.set_up : routine.instructions;
    home.insert(home.end(), step.instructions.begin(), step.instructions.end());
  }
  return starts;
}

}  // namespace misfire::ptx
