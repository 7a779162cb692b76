#include "graphs/update.h"

#include "graphs/graph_memory.h"

#include <algorithm>

namespace misfire::fake {
namespace {

constexpr UpdateVerdict refused_parameters(const char* reason) {
  return {{CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED}, reason};
}

bool are_in_like_memory(const Region& old, const Region& next) {
  if (old.is_pageable() || next.is_pageable()) return old.is_pageable() == next.is_pageable();
  const Allocation& before = *old.allocation;
  const Allocation& after = *next.allocation;
  return before.home == after.home && before.device == after.device && before.context == after.context;
}

bool are_shaped_alike(const Shape& old, const Shape& next) {
  if (old.rows != next.rows || old.slices != next.slices) return false;
  return old.rows * old.slices == 1 || (old.width == next.width && old.pitch == next.pitch);
}

UpdateVerdict judge_transfer(const Work& old, const Work& next) {
  const auto before = regions_of(old);
  const auto after = regions_of(next);
  for (std::size_t end = 0; end < before.size() && before[end] != nullptr; ++end) {
    if (!are_in_like_memory(*before[end], *after[end]))
      return refused_parameters(
          "a copy or fill cannot move to another kind of memory, or to another context's");
    if (!are_shaped_alike(before[end]->shape, after[end]->shape))
      return refused_parameters(
          "only a copy or fill of one row can change its shape, and it cannot gain rows");
  }
  const auto* fill = std::get_if<Fill>(&old);
  if (fill != nullptr && fill->to.shape.rows > 1 && fill->width != std::get<Fill>(next).width)
    return refused_parameters("a fill of several rows cannot change the size of its elements");
  return {};
}

UpdateVerdict judge_batch(const Work& old, const Work& next) {
  const auto is_alike = [](const CUstreamBatchMemOpParams& a, const CUstreamBatchMemOpParams& b) {
    return a.operation == b.operation;
  };
  return std::ranges::equal(std::get<Compound>(old).script->operations,
                            std::get<Compound>(next).script->operations, is_alike)
             ? UpdateVerdict{}
             : refused_parameters("a batch cannot change the number or the types of its operations");
}

/// All the attributes that this is used for are numbers whose default is 0.
bool differ_in(CUlaunchAttributeID id, const Task& old, const Task& next) {
  const auto number_of = [&](const Task& task) {
    const auto found = task.attributes.find(id);
    return found != task.attributes.end() ? found->second.priority : 0;
  };
  return number_of(old) != number_of(next);
}

std::vector<std::size_t> exits_of(const Plan& plan) {
  std::vector<bool> has_dependents(plan.steps.size());
  for (const Step& step : plan.steps) {
    for (const std::size_t earlier : step.after) has_dependents[earlier] = true;
  }
  std::vector<std::size_t> exits;
  for (std::size_t index = 0; index < has_dependents.size(); ++index) {
    if (!has_dependents[index]) exits.push_back(index);
  }
  return exits;
}

/// Finds the step of an old plan that each step of a new one stands for. The driver pairs the exits in the
/// order of their creation, and goes back from there along the edges in theirs.
class StepPairing {
 public:
  StepPairing(const Plan& old, const Plan& next)
      : old_{old}, next_{next}, partners_(next.steps.size()), is_taken_(old.steps.size()) {}

  [[nodiscard]] UpdateVerdict pair_all() {
    if (old_.steps.size() != next_.steps.size()) return other_shape(nullptr, nullptr);
    const std::vector<std::size_t> old_exits = exits_of(old_);
    const std::vector<std::size_t> exits = exits_of(next_);
    for (std::size_t index = 0; index < exits.size(); ++index) {
      if (index == old_exits.size()) return other_shape(next_.steps[exits[index]].node, nullptr);
      static_cast<void>(pair(old_exits[index], exits[index]));
    }
    while (!open_.empty()) {
      const Step& step = next_.steps[open_.back()];
      const std::vector<std::size_t>& old_after = old_.steps[partner_of(open_.back())].after;
      open_.pop_back();
      if (step.after.size() != old_after.size()) return other_shape(step.node, nullptr);
      for (std::size_t edge = 0; edge < old_after.size(); ++edge) {
        if (!pair(old_after[edge], step.after[edge]))
          return other_shape(step.node, next_.steps[step.after[edge]].node);
      }
    }
    return {};
  }

  [[nodiscard]] std::size_t partner_of(std::size_t next) const { return partners_[next].value_or(0); }

 private:
  static UpdateVerdict other_shape(CUgraphNode node, CUgraphNode dependency) {
    return {{CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED, node, dependency},
            "the graph has other nodes or edges"};
  }

  /// False if one of them has another partner.
  [[nodiscard]] bool pair(std::size_t old, std::size_t next) {
    if (partners_[next] || is_taken_[old]) return partners_[next] == old;
    partners_[next] = old;
    is_taken_[old] = true;
    open_.push_back(next);
    return true;
  }

  const Plan& old_;
  const Plan& next_;
  std::vector<std::optional<std::size_t>> partners_;
  std::vector<bool> is_taken_;
  std::vector<std::size_t> open_;
};

/// Each pair has what is old, and then what replaces it.
struct Replacements {
  std::vector<std::pair<Plan*, Plan*>> plans;
  std::vector<std::pair<Task*, Task*>> tasks;
};

UpdateVerdict find_replacements(Plan& old, Plan& next, bool uses_priorities, Replacements& found) {
  StepPairing pairing{old, next};
  if (const UpdateVerdict verdict = pairing.pair_all(); !verdict.is_allowed()) return verdict;
  found.plans.emplace_back(&old, &next);
  for (std::size_t index = 0; Step & step : next.steps) {
    Step& partner = old.steps[pairing.partner_of(index++)];
    UpdateVerdict verdict = judge_change(partner.task, step.task);
    if (verdict.is_allowed() &&
        (differ_in(CU_LAUNCH_ATTRIBUTE_COOPERATIVE, partner.task, step.task) ||
         (uses_priorities && differ_in(CU_LAUNCH_ATTRIBUTE_PRIORITY, partner.task, step.task)))) {
      verdict = {{CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED},
                 "a kernel has an attribute that cannot change"};
    }
    if (!verdict.is_allowed()) verdict.info.errorNode = step.node;
    for (std::size_t child = 0; verdict.is_allowed() && child < step.children.size(); ++child)
      verdict = find_replacements(partner.children[child], step.children[child], uses_priorities, found);
    if (!verdict.is_allowed()) return verdict;
    found.tasks.emplace_back(&partner.task, &step.task);
  }
  return {};
}

}  // namespace

UpdateVerdict judge_change(const Task& old, const Task& next) {
  if (old.type != next.type)
    return {{CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED}, "the node has another type"};
  switch (old.type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
      if (context_of(old) == context_of(next)) return {};
      return {{CU_GRAPH_EXEC_UPDATE_ERROR_UNSUPPORTED_FUNCTION_CHANGE},
              "the new kernel belongs to another context"};
    case CU_GRAPH_NODE_TYPE_MEMCPY:
    case CU_GRAPH_NODE_TYPE_MEMSET: return judge_transfer(old.work, next.work);
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP: return judge_batch(old.work, next.work);
    case CU_GRAPH_NODE_TYPE_CONDITIONAL:
      if (old.conditional_type == next.conditional_type && old.children.size() == next.children.size() &&
          context_of(old) == context_of(next)) {
        return {};
      }
      return refused_parameters("a conditional node cannot change its type, its size or its context");
    default: return {};
  }
}

UpdateVerdict update_plan(const Executable& executable, Plan& old, Plan next) {
  Replacements found;
  const bool uses_priorities = (executable.flags & CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY) != 0;
  const UpdateVerdict verdict = find_replacements(old, next, uses_priorities, found);
  if (!verdict.is_allowed()) return verdict;
  for (const auto& [before, after] : found.tasks) *before = std::move(*after);
  for (const auto& [before, after] : found.plans) {
    before->conditions = std::move(after->conditions);
    before->user_objects = std::move(after->user_objects);
  }
  return verdict;
}

}  // namespace misfire::fake
