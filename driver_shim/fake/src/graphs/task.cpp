#include "graphs/task.h"

#include "code/module.h"
#include "graphs/condition.h"

namespace misfire::fake {

CUcontext context_of(const Task& task) noexcept {
  if (task.condition) return task.condition->context();
  const auto* launch = std::get_if<Launch>(&task.work);
  return launch != nullptr ? launch->function->context : nullptr;
}

Work work_that_calls(std::function<void()> function) {
  auto script = std::make_shared<Script>();
  script->choose = [call = std::move(function)](std::size_t) -> std::optional<std::size_t> {
    call();
    return std::nullopt;
  };
  return Compound{std::move(script)};
}

}  // namespace misfire::fake
