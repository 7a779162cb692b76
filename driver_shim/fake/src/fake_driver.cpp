#include <misfire/fake_driver.h>
#include <misfire/site.h>

#include "bind.h"
#include "system.h"

namespace misfire {
namespace {

std::string release_name(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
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
    if (system_->is_forked()) return;
    fake::Lock lock{system_->mutex};
    system_->scheduler.raise({code, "a fault was injected"});
    system_->deliver_messages(lock);
  }

  void block_returned(const PoolBlock& block) noexcept override {
    if (system_->is_forked() || block.ordered_by) return;
    const std::string site = site_name(block.site);
    fake::Lock lock{system_->mutex};
    const auto& allocation = system_->memory.find(block.address);
    if (!allocation || !system_->scheduler.is_in_use({block.address, block.bytes})) return;
    system_->note({allocation->is_pinned() ? FindingKind::host_race : FindingKind::use_after_free,
                   std::to_string(block.bytes) + " bytes went back to a pool while queued work uses them",
                   {{"returned", "to its pool", site}}});
    system_->deliver_messages(lock);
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

void FakeDriver::shut_down() const { system_->is_shut_down = true; }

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
