#include "sequence.h"

#include "steps/families.h"

#include <algorithm>
#include <random>

namespace misfire::sequences {
namespace {

std::vector<Family> all_families() {
  return {context_steps(), stream_steps(),  event_steps(), memory_steps(),    pool_steps(),
          work_steps(),    capture_steps(), graph_steps(), graph_exec_steps()};
}

}  // namespace

Sequence generate(std::uint64_t seed) {
  std::mt19937_64 random{seed};
  // A sequence that leaves out some families and kinds goes deeper into the others.
  std::vector<const StepKind*> lots;
  while (lots.empty()) {
    for (const Family family : all_families()) {
      if (random() % 3 == 0) continue;
      for (const StepKind& kind : family) lots.insert(lots.end(), kind.weight * (random() % 3), &kind);
    }
  }
  Sequence sequence(4 + (random() % (kMaxSteps - 3)));
  for (Step& step : sequence) {
    step.kind = lots[random() % lots.size()];
    for (std::uint8_t& choice : step.choices) choice = static_cast<std::uint8_t>(random());
  }
  return sequence;
}

const StepKind* find_step_kind(std::string_view name) {
  for (const Family family : all_families()) {
    const auto found = std::ranges::find(family, name, &StepKind::name);
    if (found != family.end()) return &*found;
  }
  return nullptr;
}

}  // namespace misfire::sequences
