#include "gate.h"

namespace misfire::detail {

template <class Condition>
[[gnu::cold, gnu::noinline]] void Gate::sleep_until(Condition condition) noexcept {
  MutexLock lock{mutex_};
  changed_.wait(lock, [&] { return condition(state_.load()); });
}

[[gnu::cold, gnu::noinline]] void Gate::wake_all() noexcept {
  // The lock keeps this from slipping in between a sleeper's test and its sleep.
  const MutexLock lock{mutex_};
  changed_.notify_all();
}

[[gnu::cold, gnu::noinline]] void Gate::poison(const Error& cause) noexcept {
  const MutexLock lock{mutex_};
  if (cause_) return;
  cause_ = cause;
  refusal_ = Error::state_poisoned(cause);
  state_.fetch_or(kPoisoned);
  changed_.notify_all();
}

Gate::Pass::Pass(Gate& gate, bool counted) noexcept : gate_{gate} {
  std::uint64_t state = gate.state_.load();
  while ((state & kPoisoned) == 0) {
    if ((state & kRecoveries) != 0) {
      gate.sleep_until([](std::uint64_t now) { return (now & kRecoveries) == 0 || (now & kPoisoned) != 0; });
      state = gate.state_.load();
    } else if (!counted || gate.state_.compare_exchange_weak(state, state + kSubmission)) {
      admitted_ = true;
      share_ = counted ? kSubmission : 0;
      return;
    }
  }
}

Gate::Pass::~Pass() {
  if (share_ != 0 && (gate_.state_.fetch_sub(share_) & kRecoveries) != 0) gate_.wake_all();
}

void Gate::Pass::close_and_drain() noexcept {
  gate_.state_.fetch_add(kRecovery - share_);
  share_ = kRecovery;
  gate_.wake_all();
  gate_.sleep_until([](std::uint64_t now) { return (now & kSubmissions) == 0; });
}

}  // namespace misfire::detail
