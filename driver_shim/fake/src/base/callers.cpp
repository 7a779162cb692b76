#include "base/callers.h"

#include <utility>

namespace misfire::fake {
namespace {

thread_local const Call* served_call = nullptr;

}  // namespace

std::string_view name_for_program(const Call& call) noexcept {
  return info(call.outer != nullptr ? call.outer->entry : call.entry).name;
}

Serving::Serving(const Call& call) noexcept : outer_{std::exchange(served_call, &call)} {}

Serving::~Serving() { served_call = outer_; }

bool Serving::is_under_way() noexcept { return served_call != nullptr; }

const void* Serving::entrance() noexcept {
  return (served_call->outer != nullptr ? served_call->outer : served_call)->arguments;
}

Actor Callers::current(std::string_view detail) {
  return served_call == nullptr
             ? Actor::unknown
             : intern(name_for_program(*served_call), served_call->site, detail, served_call->will_be_failed);
}

Actor Callers::intern(std::string_view call, const CallSite& site, std::string_view detail,
                      bool will_be_failed) {
  const void* place = site.file != nullptr ? site.file : site.address;
  Key key{site.stack != nullptr ? site.stack : place, site.line, call.data(), detail, will_be_failed};
  if (const auto known = actors_.find(key); known != actors_.end()) return known->second;
  callers_.push_back({call, site, std::string{detail}});
  return actors_[std::move(key)] = static_cast<Actor>(callers_.size());
}

}  // namespace misfire::fake
