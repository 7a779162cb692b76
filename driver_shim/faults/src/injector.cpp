#include <misfire/detail/kernel_names.h>
#include <misfire/detail/mutex.h>
#include <misfire/detail/runtime_entries.h>
#include <misfire/injector.h>
#include <misfire/layer.h>

#include <array>
#include <atomic>
#include <condition_variable>
#include <utility>

#include "rulebook.h"

namespace misfire {

/// The lock is never held across a call to the next table, which may block or call back.
class Injector::State final : public Layer {
 public:
  State(Driver next, Plan plan, Listener listener)
      : Layer{std::move(next)}, listener_{std::move(listener)}, rulebook_{plan.seed.value_or(0)} {
    for (Rule& rule : plan.rules) rulebook_.add(std::move(rule));
    publish_duties();
  }

  bool wants_runtime_calls() const override { return true; }

  CUresult handle(Call& call) override {
    const unsigned duties = duties_of(call.entry);
    return duties == 0 ? next().invoke(call) : attend(call, duties);
  }

  template <class Reader>
  auto read(Reader reader) const {
    const detail::MutexLock lock{mutex_};
    return reader(rulebook_);
  }

  void add(Rule rule) {
    const detail::MutexLock lock{mutex_};
    rulebook_.add(std::move(rule));
    publish_duties();
  }

  void clear(bool forgets_faults) {
    const detail::MutexLock lock{mutex_};
    if (forgets_faults) {
      sticky_ = CUDA_SUCCESS;
      pending_ = {};
    }
    rulebook_.clear();
    publish_duties();
    cleared_.notify_all();
  }

 private:
  /// Why a call to an entry point cannot just be passed on.
  enum Duty : std::uint8_t { kRules = 1, kBytes = 2, kKernel = 4, kSite = 8, kLearn = 16, kFault = 32 };

  struct ImitatedFault {
    CUresult code = CUDA_SUCCESS;
    bool sticky = false;
  };

  [[nodiscard]] unsigned duties_of(Entry entry) const noexcept {
    return duties_[index_of(entry)].load(std::memory_order_relaxed);
  }

  void publish_duties() noexcept MISFIRE_REQUIRES(mutex_) {
    const Rulebook::Coverage& coverage = rulebook_.coverage();
    has_had_runtime_rules_ |= coverage.has_runtime_calls;
    for (const EntryInfo& entry : has_had_runtime_rules_ ? detail::entries_of_both_apis() : all_entries()) {
      const std::size_t index = index_of(entry.entry);
      unsigned duties = 0;
      if (coverage.any[index]) {
        duties = kRules;
        if (coverage.bytes[index]) duties |= kBytes;
        if (coverage.kernel[index]) duties |= kKernel;
        if (coverage.site[index]) duties |= kSite;
      }
      // Even with no kernel rule: one may be added after the look-up.
      if (detail::KernelNames::learns_from(entry.entry)) duties |= kLearn;
      // A runtime call meets a fault in the driver calls that it makes.
      if (!detail::is_runtime(entry.entry) && (is_dead(entry) || meets_pending(entry))) duties |= kFault;
      duties_[index].store(static_cast<std::uint8_t>(duties), std::memory_order_relaxed);
    }
  }

  [[nodiscard]] bool is_dead(const EntryInfo& entry) const noexcept MISFIRE_REQUIRES(mutex_) {
    return sticky_ != CUDA_SUCCESS && !entry.survives_fault;
  }
  [[nodiscard]] bool meets_pending(const EntryInfo& entry) const noexcept MISFIRE_REQUIRES(mutex_) {
    return pending_.code != CUDA_SUCCESS && entry.observes_work;
  }

  /// Not inlined, so that `handle` is a load and a jump.
  [[gnu::noinline]] CUresult attend(Call& call, unsigned duties) {
    std::optional<Firing> firing = (duties & kRules) != 0 ? choose(call, duties) : std::nullopt;
    if (!firing) return forward(call);
    detail::capture_stack(call);
    firing->injection.site = call.site;
    if (firing->delay) stall(*firing);
    const Injection& injection = firing->injection;
    if (injection.code == CUDA_SUCCESS) return forward(call);
    if (injection.effect == Effect::deferred) return defer(call, *firing);

    if (injection.effect == Effect::before) {
      call.clear_outputs();
    } else {
      call.will_be_failed = true;
      if (const CUresult own = forward(call); own != CUDA_SUCCESS) {
        withdraw(*firing);
        return own;
      }
    }
    note(call, *firing);
    call_failed(call, injection.effect == Effect::after);
    if (firing->sticky) stick(injection.code);
    return injection.code;
  }

  std::optional<Firing> choose(Call& call, unsigned duties) {
    // Gathered before locking: a library's constructor may call the driver under the dynamic linker's lock.
    CallFacts facts;
    if ((duties & kBytes) != 0) facts.bytes = call.bytes();
    if ((duties & kKernel) != 0) facts.set_kernel(kernels_.name_in(call));
    if ((duties & kSite) != 0) facts.stack = &detail::capture_stack(call);

    const detail::MutexLock lock{mutex_};
    std::optional<Firing> firing = rulebook_.count(call, facts);
    return is_dead(info(call.entry)) ? std::nullopt : firing;
  }

  /// Records the firing first, so that a call that never returns is on record.
  void stall(const Firing& firing) {
    // Beyond this a deadline would overflow the clock.
    constexpr std::chrono::years kLongestTimedWait{100};
    record(firing);
    detail::MutexLock lock{mutex_};
    const auto is_cleared = [&]() MISFIRE_REQUIRES(mutex_) { return rulebook_.edition() != firing.edition; };
    if (*firing.delay > kLongestTimedWait) {
      cleared_.wait(lock, is_cleared);
    } else {
      cleared_.wait_for(lock, *firing.delay, is_cleared);
    }
  }

  void note(Call& call, const Firing& firing) {
    call.injected = firing.injection.code;
    if (!firing.delay) record(firing);
  }

  /// For a call that failed by itself. A delay has been recorded already.
  void withdraw(const Firing& firing) {
    const detail::MutexLock lock{mutex_};
    if (!firing.delay) rulebook_.withdraw(firing);
  }

  void record(const Firing& firing) {
    if (listener_) listener_(firing.injection);
    const detail::MutexLock lock{mutex_};
    rulebook_.record(firing);
  }

  CUresult defer(Call& call, const Firing& firing) {
    // A back end can only arrange faults that last. The field may be in use by an injector above this one.
    const bool offered = firing.sticky && call.deferred_fault == CUDA_SUCCESS;
    if (offered) call.deferred_fault = firing.injection.code;
    const CUresult result = forward(call);
    const bool arranged = offered && std::exchange(call.deferred_fault, CUDA_SUCCESS) == CUDA_SUCCESS;
    if (!arranged && result != CUDA_SUCCESS) {
      withdraw(firing);
      return result;
    }

    note(call, firing);
    if (!arranged) imitate({firing.injection.code, firing.sticky});
    return result;
  }

  /// A wait reports one code: the earliest, unless a later one is fatal.
  void imitate(ImitatedFault fault) {
    const detail::MutexLock lock{mutex_};
    if (pending_.code != CUDA_SUCCESS && (pending_.sticky || !fault.sticky)) return;
    pending_ = fault;
    publish_duties();
  }

  /// The call as a device with the faults so far would answer it.
  CUresult forward(Call& call) {
    const unsigned duties = duties_of(call.entry);
    if (const CUresult fault = (duties & kFault) != 0 ? meet_fault(call) : CUDA_SUCCESS;
        fault != CUDA_SUCCESS) {
      call.clear_outputs();
      return fault;
    }
    const CUresult result = next().invoke(call);
    if ((duties & kLearn) != 0 && result == CUDA_SUCCESS) kernels_.learn(call);
    return result;
  }

  CUresult meet_fault(const Call& call) {
    const EntryInfo& entry = info(call.entry);
    detail::MutexLock lock{mutex_};
    if (is_dead(entry)) return sticky_;
    if (!meets_pending(entry)) return CUDA_SUCCESS;
    const ImitatedFault fault = pending_;
    if (fault.sticky) {
      // It stays pending, so that no wait on another thread gets through before it has stuck.
      lock.unlock();
      stick(fault.code);
    } else {
      pending_ = {};
      publish_duties();
    }
    return fault.code;
  }

  /// The first sticky code is the one that lasts.
  void stick(CUresult code) {
    {
      const detail::MutexLock lock{mutex_};
      if (sticky_ != CUDA_SUCCESS) return;
      sticky_ = code;
      publish_duties();
    }
    next().hooks().fault_device(code);
  }

  const Listener listener_;
  /// Written under the lock, and read without it.
  std::array<std::atomic<std::uint8_t>, kEntryCount + detail::kRuntimeEntryCount> duties_{};
  detail::KernelNames kernels_;

  mutable detail::Mutex mutex_;
  std::condition_variable cleared_;
  Rulebook rulebook_ MISFIRE_GUARDED_BY(mutex_);
  bool has_had_runtime_rules_ MISFIRE_GUARDED_BY(mutex_) = false;
  CUresult sticky_ MISFIRE_GUARDED_BY(mutex_) = CUDA_SUCCESS;
  /// A deferred fault that the back end did not arrange.
  ImitatedFault pending_ MISFIRE_GUARDED_BY(mutex_);
};

Injector::Injector(Driver next, Plan plan, Listener listener)
    : state_{std::make_shared<State>(std::move(next), std::move(plan), std::move(listener))},
      driver_{Layer::stack(state_)} {}

std::vector<Injection> Injector::injections() const {
  return state_->read([](const Rulebook& rulebook) { return rulebook.injections(); });
}

std::vector<RuleTally> Injector::tallies() const {
  return state_->read([](const Rulebook& rulebook) { return rulebook.tallies(); });
}

std::vector<Rule> Injector::unfired_rules() const {
  std::vector<Rule> rules;
  for (RuleTally& tally : tallies()) {
    if (tally.fired == 0) rules.push_back(std::move(tally.rule));
  }
  return rules;
}

void Injector::add(Rule rule) { state_->add(std::move(rule)); }

void Injector::clear() { state_->clear(false); }

void Injector::reset() { state_->clear(true); }

}  // namespace misfire
