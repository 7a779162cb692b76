// A graph as it was when it was instantiated.
#pragma once

#include "graphs/condition.h"
#include "graphs/task.h"
#include "graphs/user_object.h"

namespace misfire::fake {

struct Plan;

/// What a node has become.
struct Step {
  Task task;
  CUgraphNode node = nullptr;
  std::vector<std::size_t> after;          ///< its dependencies among the steps of its plan, in their order
  std::vector<CUgraphEdgeData> edge_data;  ///< for each of those
  std::vector<Plan> children;              ///< as `Task::children`, whose handles mean nothing here
  bool is_enabled = true;
};

struct Plan {
  /// Calls `visit` on the steps of this plan and of those within it.
  template <class Self, class Visit>
  static void for_each_step(Self& plan, const Visit& visit) {
    for (const std::size_t index : plan.order) {
      visit(plan.steps[index]);
      for (auto& child : plan.steps[index].children) for_each_step(child, visit);
    }
  }

  std::vector<Step> steps;         ///< in the order of the nodes' creation
  std::vector<std::size_t> order;  ///< puts each step after its dependencies
  std::vector<std::size_t> exits;  ///< those that nothing depends on, in the order in which they became so
  Conditions conditions;
  UserObjectReferences user_objects;
};

}  // namespace misfire::fake
