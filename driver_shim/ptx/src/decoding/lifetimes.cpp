#include "decoding/lifetimes.h"

#include <algorithm>
#include <numeric>

namespace misfire::ptx {
namespace {

/// For each step, the whole of the loops around it and of those that overlap them; or else the step alone.
std::vector<Stretch> loops_around(std::size_t steps, std::span<const Jump> jumps) {
  std::vector<std::size_t> ends(steps);
  std::iota(ends.begin(), ends.end(), 0);
  for (const Jump jump : jumps) ends[jump.to] = std::max(ends[jump.to], jump.from);
  std::vector<Stretch> around;
  while (around.size() < steps) {
    Stretch loop{around.size(), around.size()};
    for (std::size_t step = loop.first; step <= loop.last; ++step)
      loop.last = std::max(loop.last, ends[step]);
    around.resize(loop.last + 1, loop);
  }
  return around;
}

}  // namespace

std::unordered_map<Row, Stretch> lifetimes_in(std::span<const Step> steps, std::span<const Jump> jumps) {
  std::unordered_map<Row, Stretch> lifetimes;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    for (const auto* rows : {&steps[index].sources, &steps[index].destinations}) {
      for (const Row row : *rows) lifetimes.try_emplace(row, Stretch{index}).first->second.last = index;
    }
  }

  std::vector<std::size_t> labels_so_far(steps.size());
  for (const Jump jump : jumps) labels_so_far[jump.to] = 1;
  std::partial_sum(labels_so_far.begin(), labels_so_far.end(), labels_so_far.begin());
  const std::vector<Stretch> loops = loops_around(steps.size(), jumps);
  for (auto& [row, life] : lifetimes) {
    const Step& first = steps[life.first];
    const bool is_set_before_each_use = !first.is_guarded && std::ranges::count(first.sources, row) == 0 &&
                                        labels_so_far[life.first] == labels_so_far[life.last];
    if (!is_set_before_each_use) life = {loops[life.first].first, loops[life.last].last};
  }

  for (const Step& step : steps) {
    if (!step.is_hoisted) continue;
    for (const Row row : step.destinations) lifetimes.erase(row);
  }
  return lifetimes;
}

}  // namespace misfire::ptx
