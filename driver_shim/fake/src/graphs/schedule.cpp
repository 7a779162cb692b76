#include "graphs/schedule.h"

namespace misfire::fake {
namespace {

std::size_t append_stage(std::vector<Stage>& stages, Stage stage) {
  for (const std::size_t earlier : stage.after) stages[earlier].is_leaf = false;
  stages.push_back(std::move(stage));
  return stages.size() - 1;
}

/// The plan's roots come after the stages in `entry`.
void append_plan(std::vector<Stage>& stages, const Plan& plan, const std::vector<std::size_t>& entry) {
  std::vector<std::size_t> last_stages(plan.steps.size());
  for (const std::size_t index : plan.order) {
    const Step& step = plan.steps[index];
    Stage stage{.step = &step};
    for (const std::size_t earlier : step.after) stage.after.push_back(last_stages[earlier]);
    if (stage.after.empty()) stage.after = entry;
    std::size_t last = append_stage(stages, std::move(stage));
    if (step.task.type == CU_GRAPH_NODE_TYPE_GRAPH) {
      append_plan(stages, step.children.front(), {last});
      Stage join;
      for (; last < stages.size(); ++last) {
        if (stages[last].is_leaf) join.after.push_back(last);
      }
      last = append_stage(stages, std::move(join));
    }
    last_stages[index] = last;
  }
}

/// Puts each stage on a lane whose last stage comes before it anyway, and opens a lane only if it finds none.
/// So a long graph needs about as many lanes as it is wide.
class LaneChooser {
 public:
  LaneChooser(std::vector<Stage>& stages, CUcontext usual_context)
      : stages_{stages}, usual_{usual_context}, is_continued_(stages.size()), searched_(stages.size()) {}

  void choose(std::size_t index) {
    Stage& stage = stages_[index];
    CUcontext context = stage.step != nullptr ? context_of(stage.step->task) : nullptr;
    if (context == nullptr) context = usual_;
    allowance_ += kAllowance * (1 + stage.after.size());
    std::optional<std::size_t> before = among_dependencies(stage, context);
    if (!before && context == usual_) before = among_ancestors(index);
    if (before) {
      is_continued_[*before] = true;
      stage.lane = stages_[*before].lane;
    } else {
      stage.lane = std::make_shared<Stream>();
      stage.lane->context = context;
    }
  }

 private:
  /// The steps of searching that each stage and edge pays for, which keeps the whole cost linear.
  static constexpr std::size_t kAllowance = 16;

  [[nodiscard]] bool ends_lane(std::size_t index, CUcontext context) const {
    return !is_continued_[index] && stages_[index].lane->context == context;
  }

  [[nodiscard]] std::optional<std::size_t> among_dependencies(const Stage& stage, CUcontext context) const {
    for (const std::size_t earlier : stage.after) {
      if (ends_lane(earlier, context)) return earlier;
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<std::size_t> among_ancestors(std::size_t start) {
    for (std::vector<std::size_t> path{start}; !path.empty() && allowance_ != 0; --allowance_) {
      const std::vector<std::size_t>& after = stages_[path.back()].after;
      if (const std::size_t next = searched_[path.back()]; next < after.size()) {
        if (ends_lane(after[next], usual_)) return after[next];
        path.push_back(after[next]);
      } else {
        path.pop_back();
        if (!path.empty()) ++searched_[path.back()];
      }
    }
    return std::nullopt;
  }

  std::vector<Stage>& stages_;
  CUcontext usual_;
  std::vector<bool> is_continued_;
  /// For each stage, how many of its first dependencies lead to no end of a lane. They never will again.
  std::vector<std::size_t> searched_;
  std::size_t allowance_ = 0;
};

}  // namespace

std::vector<Stage> schedule_of(const Plan& plan, CUcontext usual_context) {
  std::vector<Stage> stages;
  append_plan(stages, plan, {});
  LaneChooser lanes{stages, usual_context};
  for (std::size_t index = 0; index < stages.size(); ++index) lanes.choose(index);
  return stages;
}

}  // namespace misfire::fake
