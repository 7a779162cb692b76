#include "graphs/update.h"

#include "graphs/edge_data.h"

#include <algorithm>

namespace misfire::fake {
namespace {

constexpr UpdateVerdict refused_parameters(const char* reason) {
  return {{CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED}, reason};
}

/// A copy tells the memory of pools and that of graphs from each other, and from all the rest.
bool are_of_one_kind(const Region& old, const Region& next) {
  const auto kind_of = [](const Region& region) {
    const Use use = region.is_pageable() ? Use::buffer : region.allocation->use;
    return use == Use::pooled || use == Use::graph ? use : Use::buffer;
  };
  return kind_of(old) == kind_of(next) &&
         (!old.is_on_device() || !next.is_on_device() || old.allocation->device == next.allocation->device);
}

bool have_one_shape(const Region& old, const Region& next) {
  return old.shape.width == next.shape.width && old.shape.rows == next.shape.rows &&
         old.shape.slices == next.shape.slices && old.shape.pitch == next.shape.pitch;
}

UpdateVerdict judge_copy(const Task& old, const Task& next) {
  if (old.description->srcMemoryType != next.description->srcMemoryType ||
      old.description->dstMemoryType != next.description->dstMemoryType) {
    return refused_parameters("a copy cannot change its direction, or the memory type of either end");
  }
  const Copy& before = std::get<Copy>(old.work);
  const Copy& after = std::get<Copy>(next.work);
  if (!are_of_one_kind(before.to, after.to) || !are_of_one_kind(before.from, after.from))
    return refused_parameters(
        "a copy cannot move to another device, or into or out of the memory of pools or of graphs");
  const auto is_unchanged = [](const Region& a, const Region& b) {
    return a.range == b.range && have_one_shape(a, b);
  };
  if ((before.to.row_count() == 1 && after.to.row_count() == 1) ||
      (is_unchanged(before.to, after.to) && is_unchanged(before.from, after.from))) {
    return {};
  }
  return refused_parameters("a copy cannot gain rows, and one of several rows cannot change at all");
}

UpdateVerdict judge_fill(const Fill& old, const Fill& next) {
  if (next.has_no_memory()) return refused_parameters("a captured fill is not within one allocation");
  const Allocation& before = *old.to.allocation;
  const Allocation& after = *next.to.allocation;
  if (before.device != after.device ||
      (before.context != after.context && before.context != nullptr && after.context != nullptr)) {
    return refused_parameters("a fill cannot move to the memory of another context");
  }
  if ((old.to.row_count() == 1 && next.to.row_count() == 1) ||
      (have_one_shape(old.to, next.to) && old.width == next.width))
    return {};
  return refused_parameters("a fill cannot gain rows, and one of several rows cannot change its shape");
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

/// Finds the step of an old plan that each step of a new one stands for. The driver pairs the exits in
/// their order, and goes back from there along the edges in theirs. It starts with the last pair, and the
/// first that cannot be one gives the verdict.
class StepPairing {
 public:
  StepPairing(const Plan& old, const Plan& next, bool uses_priorities)
      : old_{old},
        next_{next},
        uses_priorities_{uses_priorities},
        partners_(next.steps.size()),
        is_taken_(old.steps.size()) {}

  [[nodiscard]] UpdateVerdict pair_all() {
    if (old_.steps.size() != next_.steps.size()) return other_shape(nullptr, nullptr);
    const std::vector<std::size_t>& old_exits = old_.exits;
    const std::vector<std::size_t>& exits = next_.exits;
    if (exits.size() != old_exits.size())
      return other_shape(exits.size() > old_exits.size() ? next_.steps[exits.front()].node : nullptr,
                         nullptr);
    open_all(old_exits, exits, nullptr);
    while (!open_.empty()) {
      auto [old, next, dependent] = open_.back();
      open_.pop_back();
      const Step& step = next_.steps[next];
      if (partners_[next] == old) continue;
      if (partners_[next] || is_taken_[old]) return other_shape(dependent, step.node);
      if (step.after.size() != old_.steps[old].after.size()) return other_shape(step.node, nullptr);
      for (std::size_t edge = 0; edge < step.after.size(); ++edge) {
        if (!are_alike(step.edge_data[edge], old_.steps[old].edge_data[edge]))
          return other_shape(step.node, next_.steps[step.after[edge]].node);
      }
      if (UpdateVerdict verdict = judge_task(old_.steps[old].task, step.task); !verdict.is_allowed()) {
        verdict.info.errorNode = step.node;
        return verdict;
      }
      partners_[next] = old;
      is_taken_[old] = true;
      open_all(old_.steps[old].after, step.after, step.node);
    }
    return {};
  }

  [[nodiscard]] std::size_t partner_of(std::size_t next) const { return partners_[next].value_or(0); }

 private:
  static UpdateVerdict other_shape(CUgraphNode node, CUgraphNode dependency) {
    return {{CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED, node, dependency},
            "the graph has other nodes or edges"};
  }

  [[nodiscard]] UpdateVerdict judge_task(const Task& old, const Task& next) const {
    if (const UpdateVerdict verdict = judge_change(old, next); !verdict.is_allowed()) return verdict;
    if (differ_in(CU_LAUNCH_ATTRIBUTE_COOPERATIVE, old, next) ||
        (uses_priorities_ && differ_in(CU_LAUNCH_ATTRIBUTE_PRIORITY, old, next))) {
      return {{CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED},
              "a kernel has an attribute that cannot change"};
    }
    return {};
  }

  /// Two steps that have to be partners, and the node whose edge says so.
  struct Candidates {
    std::size_t old;
    std::size_t next;
    CUgraphNode dependent;
  };

  void open_all(const std::vector<std::size_t>& old, const std::vector<std::size_t>& next,
                CUgraphNode dependent) {
    for (std::size_t index = 0; index < old.size(); ++index)
      open_.push_back({old[index], next[index], dependent});
  }

  const Plan& old_;
  const Plan& next_;
  bool uses_priorities_;
  std::vector<std::optional<std::size_t>> partners_;
  std::vector<bool> is_taken_;
  std::vector<Candidates> open_;
};

/// Each pair has what is old, and then what replaces it.
struct Replacements {
  std::vector<std::pair<Plan*, Plan*>> plans;
  std::vector<std::pair<Task*, Task*>> tasks;
};

UpdateVerdict find_replacements(Plan& old, Plan& next, bool uses_priorities, Replacements& found) {
  StepPairing pairing{old, next, uses_priorities};
  if (const UpdateVerdict verdict = pairing.pair_all(); !verdict.is_allowed()) return verdict;
  found.plans.emplace_back(&old, &next);
  for (std::size_t index = 0; Step & step : next.steps) {
    Step& partner = old.steps[pairing.partner_of(index++)];
    for (std::size_t child = 0; child < step.children.size(); ++child) {
      const UpdateVerdict verdict =
          find_replacements(partner.children[child], step.children[child], uses_priorities, found);
      if (!verdict.is_allowed()) return verdict;
    }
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
    case CU_GRAPH_NODE_TYPE_MEMCPY: return judge_copy(old, next);
    case CU_GRAPH_NODE_TYPE_MEMSET: return judge_fill(std::get<Fill>(old.work), std::get<Fill>(next.work));
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP: return judge_batch(old.work, next.work);
    case CU_GRAPH_NODE_TYPE_CONDITIONAL:
      if (old.conditional_type == next.conditional_type && old.children.size() == next.children.size() &&
          context_of(old) == context_of(next)) {
        return {};
      }
      return {{CU_GRAPH_EXEC_UPDATE_ERROR_NOT_SUPPORTED},
              "a conditional node cannot change its type, its size or its context"};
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
