#include <misfire/detail/call_stack.h>
#include <misfire/detail/fake_verdicts.h>
#include <misfire/detail/shared_messages.h>
#include <misfire/detail/suspended_watchers.h>
#include <misfire/fake_driver.h>

#include "api/bind.h"
#include "api/call_checks.h"
#include "system/system.h"

namespace misfire {
namespace {

std::string release_name(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

/// Does nothing where the lock may never come: in a forked child, and in a stand-in. A host function holds no
/// lock.
template <class Work>
void under_lock(fake::GuardedSystem& guarded, Work work) noexcept {
  if (guarded.is_forked() || fake::InsideWork::has_lock_of(guarded)) return;
  detail::MutexLock lock{guarded.mutex};
  try {
    work(guarded.system);
  } catch (const std::bad_alloc&) {
    // The checker goes without what it could not note.
  }
  guarded.system.outbox.deliver(lock);
}

void judge_leftovers(fake::System& system, fake::Lock& lock, bool has_succeeded) {
  if (system.scheduler.fault().code == CUDA_SUCCESS) system.captures.report_open(has_succeeded);
  if (!has_succeeded) return;
  system.checks.is_ending = true;
  system.scheduler.finish_harmlessly(lock);
  system.checks.is_ending = false;
}

CallSite with_stack(CallSite site) noexcept {
  try {
    detail::capture_stack(site);
  } catch (const std::bad_alloc&) {
    // A finding then names only the innermost frame.
  }
  return site;
}

/// Every table shares this, so its end is the end of the fake.
class FakeHooks final : public Hooks {
 public:
  explicit FakeHooks(std::shared_ptr<fake::GuardedSystem> guarded) noexcept : fake_{std::move(guarded)} {}

  ~FakeHooks() override {
    if (fake_->is_forked()) {
      // The parent's threads do not exist here, so what they share can be neither locked nor destroyed.
      static auto* const inherited = new (std::nothrow) std::vector<std::shared_ptr<fake::GuardedSystem>>;
      inherited->push_back(std::move(fake_));
      return;
    }
    detail::MutexLock lock{fake_->mutex};
    fake_->system.scheduler.stop(lock);
  }

  void fault_device(CUresult code) noexcept override {
    under_lock(*fake_, [&](fake::System& system) { system.scheduler.raise({code, "a fault was injected"}); });
  }

  void call_failed(const Call& call, bool took_effect) noexcept override {
    under_lock(*fake_, [&](fake::System& system) { fake::note_failure(system, call, took_effect); });
  }

  void stale_error_read(const Call& failed, const Call& check) noexcept override {
    const CallSite site = with_stack(check.site);
    under_lock(*fake_, [&](fake::System& system) {
      system.findings.report(FindingKind::stale_error, std::string{detail::kStaleError},
                             {{"failed", system.callers.intern(info(failed.entry).name, failed.site)},
                              {"read", system.callers.intern(info(check.entry).name, site)}});
    });
  }

  void block_taken(const PoolBlock& block) noexcept override {
    under_lock(*fake_, [&](fake::System& system) { system.checks.block_taken(block); });
  }

  void block_returned(const PoolBlock& returned) noexcept override {
    PoolBlock block = returned;
    block.site = with_stack(block.site);
    under_lock(*fake_, [&](fake::System& system) {
      fake::Stream* stream = block.ordered_by ? fake::stream_named(system, *block.ordered_by) : nullptr;
      // A stream that is gone may still have work, and there is no telling which.
      if (stream != nullptr || !block.ordered_by) system.checks.block_returned(block, stream);
    });
  }

  std::optional<std::vector<std::uint64_t>> busy_objects() const override {
    if (fake_->is_forked() || fake::InsideWork::of(*fake_)) return std::nullopt;
    const detail::MutexLock lock{fake_->mutex};
    return fake_->system.scheduler.busy_objects();
  }

  std::string explain(Entry entry, CUresult code) const override {
    const EntryInfo& facts = info(entry);
    const int version = fake_->options.driver_version;
    if (code == CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER && facts.since > version) {
      return "the fake driver for CUDA " + release_name(version) + " has no symbol " +
             std::string{facts.symbol} + ", which needs a driver for CUDA " + release_name(facts.since) +
             " or later";
    }
    if (fake_->is_forked()) return "this process was forked after cuInit";
    if (code == CUDA_ERROR_NOT_PERMITTED && fake::InsideWork::of(*fake_)) {
      return "a host function may not call the driver";
    }
    const detail::MutexLock lock{fake_->mutex};
    if (code == fake_->system.scheduler.fault().code) return fake_->system.scheduler.fault().message;
    const auto& latest = fake_->system.thread().explanation;
    return latest && latest->entry == entry && latest->code == code ? latest->text : std::string{};
  }

 private:
  std::shared_ptr<fake::GuardedSystem> fake_;
};

Driver make_fake_table(const std::shared_ptr<fake::GuardedSystem>& system) {
  auto table = std::make_shared<detail::Table>();
  fake::fill_slots(*table, *system);
  table->hooks = std::make_shared<FakeHooks>(system);
  return Driver{std::move(table)};
}

}  // namespace

FakeDriver::FakeDriver(FakeOptions options)
    : fake_{std::make_shared<fake::GuardedSystem>(std::move(options))}, driver_{make_fake_table(fake_)} {}

void FakeDriver::register_kernel(std::string name, HostKernel kernel) const {
  auto stand_in = std::make_shared<const HostKernel>(std::move(kernel));
  const detail::MutexLock lock{fake_->mutex};
  fake_->system.stand_ins[std::move(name)].swap(stand_in);
}

bool FakeDriver::is_in_use(CUdeviceptr address, std::size_t bytes) const {
  const detail::MutexLock lock{fake_->mutex};
  return fake_->system.scheduler.is_in_use({address, bytes});
}

void FakeDriver::finish_work() const {
  if (fake_->is_forked() || fake::InsideWork::of(*fake_)) return;
  detail::MutexLock lock{fake_->mutex};
  fake_->system.scheduler.finish(lock);
  fake_->system.outbox.deliver(lock);
}

void FakeDriver::recover() const {
  finish_work();
  under_lock(*fake_, [](fake::System& system) {
    system.scheduler.forget_fault();
    system.memory.finish_queued_frees();
    system.captures.end_all();
    system.findings.clear();
  });
}

void FakeDriver::shut_down(bool has_succeeded) const {
  fake_->is_shut_down = true;
  if (fake_->is_forked() || fake::InsideWork::of(*fake_)) return;
  // Another thread may be in a long stand-in, and exit must not wait for that.
  detail::MutexLock lock{fake_->mutex, std::try_to_lock};
  if (!lock) return;
  fake::System& system = fake_->system;
  if (has_succeeded) fake::check_pushes_left(system, system.thread());
  judge_leftovers(system, lock, has_succeeded);
  if (has_succeeded) fake::check_unmet_fault(system);
  // A leak checker is about to read the heap.
  system.checks.early.excuse();
  system.outbox.deliver(lock);
}

void detail::FakeVerdicts::judge_what_is_left(const FakeDriver& fake) {
  fake::GuardedSystem& guarded = *fake.fake_;
  if (guarded.is_forked() || fake::InsideWork::of(guarded)) return;
  MutexLock lock{guarded.mutex};
  judge_leftovers(guarded.system, lock, true);
  guarded.system.outbox.deliver(lock);
}

bool detail::FakeVerdicts::has_passed_over_pages(const FakeDriver& fake) {
  fake::GuardedSystem& guarded = *fake.fake_;
  if (guarded.is_forked() || fake::InsideWork::of(guarded)) return false;
  const MutexLock lock{guarded.mutex, std::try_to_lock};
  return lock && guarded.system.checks.early.has_passed_over_pages();
}

FakeCounts FakeDriver::counts() const {
  const detail::MutexLock lock{fake_->mutex};
  FakeCounts counts{.contexts = fake_->system.active_contexts,
                    .streams = fake_->system.streams.size(),
                    .events = fake_->system.events.size(),
                    .modules = fake_->system.modules.size(),
                    .queued_work = fake_->system.scheduler.queued(),
                    .libraries = fake_->system.libraries.size(),
                    .links = fake_->system.links.size()};
  for (const auto& [address, earliest] : fake_->system.memory.allocations()) {
    const auto& allocation = fake_->system.memory.find_latest(address);
    if (!allocation->is_held()) continue;
    if (allocation->is_pinned()) {
      ++counts.pinned_allocations;
    } else {
      ++counts.allocations;
      counts.allocated_bytes += allocation->range.bytes;
    }
  }
  return counts;
}

std::vector<Finding> FakeDriver::findings() const {
  const detail::MutexLock lock{fake_->mutex};
  return fake_->system.findings.kept();
}

detail::SuspendedWatchers::SuspendedWatchers(const FakeDriver& fake) : fake_{*fake.fake_} {
  if (fake_.is_forked()) return;
  MutexLock lock{fake_.mutex};
  fake_.system.scheduler.suspend_watchers(lock);
}

detail::SuspendedWatchers::~SuspendedWatchers() {
  under_lock(fake_, [](fake::System& system) { system.scheduler.resume_watchers(); });
}

std::vector<Entry> FakeDriver::modelled_entries() {
  std::vector<Entry> entries;
  for (const EntryInfo& entry : all_entries()) {
    if (fake::is_modelled(entry.entry)) entries.push_back(entry.entry);
  }
  return entries;
}

}  // namespace misfire
