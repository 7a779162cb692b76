#include <misfire/fake_driver.h>

#include "bind.h"
#include "call_checks.h"
#include "system.h"

namespace misfire {
namespace {

std::string release_name(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

/// Does nothing where the lock may never come: in a forked child, and in a stand-in. A host function holds no
/// lock.
template <class Work>
void under_lock(fake::System& system, Work work) noexcept {
  if (system.is_forked() || system.scheduler.is_running_on_this_thread()) return;
  fake::Lock lock{system.mutex};
  try {
    work();
  } catch (const std::bad_alloc&) {
    // The checker goes without what it could not note.
  }
  system.deliver_messages(lock);
}

/// Every table shares this, so its end is the end of the fake.
class FakeHooks final : public Hooks {
 public:
  explicit FakeHooks(std::shared_ptr<fake::System> system) noexcept : system_{std::move(system)} {}

  ~FakeHooks() override {
    if (system_->is_forked()) {
      // The parent's threads do not exist here, so what they share can be neither locked nor destroyed.
      static auto* const inherited = new (std::nothrow) std::vector<std::shared_ptr<fake::System>>;
      inherited->push_back(std::move(system_));
      return;
    }
    fake::Lock lock{system_->mutex};
    system_->scheduler.abandon();
    system_->watcher.stop(lock);
  }

  void fault_device(CUresult code) noexcept override {
    under_lock(*system_, [&] { system_->scheduler.raise({code, "a fault was injected"}); });
  }

  void call_failed(const Call& call, bool took_effect) noexcept override {
    under_lock(*system_, [&] { fake::note_failure(*system_, call, took_effect); });
  }

  void block_taken(const PoolBlock& block) noexcept override {
    under_lock(*system_, [&] { system_->checks.block_taken(block); });
  }

  void block_returned(const PoolBlock& block) noexcept override {
    under_lock(*system_, [&] {
      fake::Stream* stream = block.ordered_by ? fake::stream_named(*system_, *block.ordered_by) : nullptr;
      // A stream that is gone may still have work, and there is no telling which.
      if (stream != nullptr || !block.ordered_by) system_->checks.block_returned(block, stream);
    });
  }

  std::optional<std::vector<std::uint64_t>> busy_objects() const override {
    if (system_->is_forked() || fake::InsideWork::of(*system_)) return std::nullopt;
    const fake::Lock lock{system_->mutex};
    return system_->scheduler.busy_objects();
  }

  std::string explain(Entry entry, CUresult code) const override {
    const EntryInfo& facts = info(entry);
    const int version = system_->options.driver_version;
    if (code == CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER && facts.since > version) {
      return "the fake driver for CUDA " + release_name(version) + " has no symbol " +
             std::string{facts.symbol} + ", which needs a driver for CUDA " + release_name(facts.since) +
             " or later";
    }
    if (system_->is_forked()) return "this process was forked after cuInit";
    if (code == CUDA_ERROR_NOT_PERMITTED && fake::InsideWork::of(*system_)) {
      return "a host function may not call the driver";
    }
    const fake::Lock lock{system_->mutex};
    if (code == system_->scheduler.fault().code) return system_->scheduler.fault().message;
    const auto& latest = system_->thread().explanation;
    return latest && latest->entry == entry && latest->code == code ? latest->text : std::string{};
  }

 private:
  std::shared_ptr<fake::System> system_;
};

Driver make_fake_table(const std::shared_ptr<fake::System>& system) {
  auto table = std::make_shared<detail::Table>();
  fake::fill_slots(*table, *system);
  table->hooks = std::make_shared<FakeHooks>(system);
  return Driver{std::move(table)};
}

}  // namespace

FakeDriver::FakeDriver(FakeOptions options)
    : system_{std::make_shared<fake::System>(std::move(options))}, driver_{make_fake_table(system_)} {}

void FakeDriver::register_kernel(std::string name, HostKernel kernel) const {
  auto stand_in = std::make_shared<const HostKernel>(std::move(kernel));
  const fake::Lock lock{system_->mutex};
  system_->stand_ins[std::move(name)].swap(stand_in);
}

bool FakeDriver::is_in_use(CUdeviceptr address, std::size_t bytes) const {
  const fake::Lock lock{system_->mutex};
  return system_->scheduler.is_in_use({address, bytes});
}

void FakeDriver::shut_down(bool has_succeeded) const {
  system_->is_shut_down = true;
  if (!has_succeeded || system_->is_forked() || fake::InsideWork::of(*system_)) return;
  // Another thread may be in a long kernel, and exit must not wait for that.
  fake::Lock lock{system_->mutex, std::try_to_lock};
  if (!lock) return;
  fake::check_pushes_left(*system_, system_->thread());
  system_->deliver_messages(lock);
}

FakeCounts FakeDriver::counts() const {
  const fake::Lock lock{system_->mutex};
  FakeCounts counts{.contexts = system_->active_contexts,
                    .streams = system_->streams.size(),
                    .events = system_->events.size(),
                    .modules = system_->modules.size(),
                    .queued_work = system_->scheduler.queued(),
                    .libraries = system_->libraries.size(),
                    .links = system_->links.size()};
  for (const auto& [address, allocation] : system_->memory.allocations()) {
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
  const fake::Lock lock{system_->mutex};
  return system_->findings;
}

std::vector<Entry> FakeDriver::modelled_entries() {
  std::vector<Entry> entries;
  for (const EntryInfo& entry : all_entries()) {
    if (fake::is_modelled(entry.entry)) entries.push_back(entry.entry);
  }
  return entries;
}

}  // namespace misfire
