#include "base/finding_log.h"

#include <misfire/detail/call_stack.h>

namespace misfire::fake {
namespace {

constexpr std::size_t kMostFindings = 1000;

}  // namespace

Finding PendingFinding::named() const {
  Finding finding{kind, message};
  for (const auto& [role, caller] : steps) {
    const detail::Site site = detail::stack_of(caller.site).site();
    finding.steps.push_back(
        {role, std::string{caller.call}, site.innermost(), caller.detail, site.callers(), site.via});
  }
  return finding;
}

void FindingLog::report(FindingKind kind, std::string message, std::initializer_list<Role> roles) {
  PendingFinding finding{kind, std::move(message)};
  std::vector<Actor> actors;
  for (const auto& [role, actor] : roles) {
    if (actor == Actor::unknown) continue;
    actors.push_back(actor);
    finding.steps.emplace_back(role, callers_.describe(actor));
  }
  if (reported_.size() < kMostFindings && reported_.emplace(kind, std::move(actors)).second)
    pending_.push_back(std::move(finding));
}

}  // namespace misfire::fake
