#include "device/early_uses.h"

#include <misfire/detail/call_stack.h>
#include <misfire/detail/shared_messages.h>
#include <misfire/detail/text.h>

#include "code/module.h"
#include "device/executor_launch.h"

#include <algorithm>

namespace misfire::fake {
namespace early_uses {
namespace {

/// In warp instructions: how much is run ahead of one launch, and of all the launches of a kernel.
constexpr std::uint64_t kForeseenInLaunch = 1'000'000;
constexpr std::uint64_t kForeseenInKernel = 4 * kForeseenInLaunch;
/// What a forecast costs besides its instructions.
constexpr std::uint64_t kForecastCost = 50'000;
constexpr std::size_t kMostGuardsOfOperation = 8;
constexpr std::size_t kMostSourceBytes = std::size_t{1} << 20;
/// A fill or a value of this size is a flag.
constexpr std::size_t kFlagBytes = 8;

bool is_hosts(const Allocation& allocation) {
  return allocation.home != Home::device && !allocation.physical && !allocation.is_shared();
}

/// Memory as it is now. The fake's lock is held throughout.
class StillDevice final : public ptx::Device {
 public:
  StillDevice(const Memory& memory, const Textures& textures) noexcept
      : memory_{memory}, textures_{textures} {}

  std::optional<Piece> map(std::uint64_t address) override {
    const auto& allocation = memory_.find(address);
    if (!allocation || allocation->shadow->launches != 0) return std::nullopt;
    return piece_of(*allocation, address);
  }
  const ptx::Texture* texture(std::uint64_t handle) override { return textures_.find_for_kernel(handle); }
  void print(Output /*output*/, std::string_view /*text*/) override {}
  std::uint64_t allocate(std::size_t /*bytes*/) override { return 0; }
  bool release(std::uint64_t /*address*/) override { return false; }

 private:
  const Memory& memory_;
  const Textures& textures_;
};

}  // namespace
}  // namespace early_uses

void EarlyUses::watch(Operation& operation, const Textures& textures) {
  operation.early.excuses = excuses_;
  if (options_.host_read_checks == HostReadChecks::none) return;
  if (const auto* launch = std::get_if<Launch>(&operation.work))
    return watch_results_of(operation, *launch, textures);
  const Region* to = regions_of(operation.work).front();
  if (to == nullptr || to->is_pageable() || !early_uses::is_hosts(*to->allocation) ||
      (!std::holds_alternative<Copy>(operation.work) && to->range.bytes <= early_uses::kFlagBytes))
    return;
  watch_result(operation, to->allocation, to->shape.bytes() == to->range.bytes ? to->range : to->row(0));
}

void EarlyUses::watch_results_of(Operation& operation, const Launch& launch, const Textures& textures) {
  using namespace early_uses;
  std::uint64_t& foreseen = launch.function->foreseen_instructions;
  if (!launch.code || foreseen >= kForeseenInKernel || !memory_.has_host_visible()) return;
  // Pointers to managed memory are often reached through other memory.
  if (!memory_.has_managed() && std::ranges::none_of(words_of(launch), [&](CUdeviceptr word) {
        return memory_.find(word) && is_hosts(*memory_.find(word));
      }))
    return;
  StillDevice device{memory_, textures};
  const ptx::Forecast forecast =
      ptx::forecast(*launch.code, executor_launch(launch, options_), device, kForeseenInLaunch);
  foreseen += forecast.instructions + kForecastCost;
  for (const ptx::Range written : forecast.writes) {
    const auto& allocation = memory_.find(written.address);
    if (!allocation || !is_hosts(*allocation)) continue;
    const CUdeviceptr end = std::min<CUdeviceptr>(written.address + written.bytes,
                                                  allocation->range.address + allocation->range.bytes);
    watch_result(operation, allocation, {written.address, end - written.address});
  }
}

/// A page is protected only if any use of it would be a mistake, since a system call on it fails.
void EarlyUses::watch_result(Operation& operation, const std::shared_ptr<Allocation>& allocation,
                             Range range) {
  if (allocation->shadow->launches != 0 ||
      operation.early.results.size() == early_uses::kMostGuardsOfOperation)
    return;
  const std::size_t page = PageGuard::page_bytes();
  const Range whole = allocation->range;
  const CUdeviceptr end = range.address + range.bytes;
  // The rest of its last page is nobody's, if it has its pages to itself.
  const bool has_own_pages = allocation->storage && allocation->storage->has_own_pages();
  const CUdeviceptr whole_end =
      has_own_pages ? rounded_up(whole.address + whole.bytes, page) : whole.address + whole.bytes;
  const auto pages_within = [&](CUdeviceptr from, CUdeviceptr to) {
    from = rounded_up(std::max(from, whole.address), page);
    to = std::min(to, whole_end) / page * page;
    return Range{from, std::max(from, to) - from};
  };
  const Range filled = pages_within(range.address, end == whole.address + whole.bytes ? whole_end : end);
  const Range reached = pages_within(range.address / page * page, rounded_up(end, page));
  const bool takes_all = options_.host_read_checks == HostReadChecks::all_pages;
  has_passed_over_pages_ |= !takes_all && filled.bytes != reached.bytes;
  const Range pages = takes_all ? reached : filled;
  if (pages.bytes == 0) return;
  if (auto guard = PageGuard::over(pages, range, pages.bytes != filled.bytes))
    operation.early.results.push_back({allocation, std::move(*guard)});
}

PageableSource::State EarlyUses::check_source(const PageableSource& source, Actor queued,
                                              const void* live_stack) {
  const PageableSource::State state = source.state(live_stack);
  if (state != PageableSource::State::alive) {
    findings_.report(
        FindingKind::use_after_free,
        text::counted(source.range().bytes, "byte") + " of pageable memory had gone before a copy read them",
        {{"queued", queued}});
  }
  return state;
}

void EarlyUses::before_running(const Operation& operation) {
  for (const Region* region : regions_of(operation.work)) {
    if (region != nullptr) PageGuard::open(region->range);
  }
  const auto* copy = std::get_if<StagedCopy>(&operation.work);
  if (copy == nullptr || copy->late_source.range().bytes == 0 ||
      check_source(copy->late_source, operation.actor) != PageableSource::State::alive ||
      operation.early.excuses != excuses_)
    return;
  std::vector<std::byte> now(std::min(copy->bytes.size(), early_uses::kMostSourceBytes));
  if (copy->late_source.read(now) && !std::equal(now.begin(), now.end(), copy->bytes.begin())) {
    findings_.report(FindingKind::host_race,
                     "the host changed or freed pageable memory while a copy from it was queued",
                     {{"queued", operation.actor}});
  }
}

/// Another thread's use may be a loop that polls, and that this thread's wait has ended.
void EarlyUses::after_awaited(const Operation& operation, std::span<const Range> writes) {
  if (operation.early.excuses != excuses_) return;
  for (const auto& [allocation, guard] : operation.early.results) {
    const std::optional<PageGuard::Use> use = guard.first_use();
    // A write to pinned memory is found by its changed bytes.
    if (!use || !use->is_by_this_thread || (use->is_write && allocation->is_pinned()) ||
        std::ranges::none_of(writes, [&](Range range) { return range.contains(use->address); }))
      continue;
    const CallSite site{.stack = &detail::stack_like(*use->stack, callers_.describe(operation.actor).site)};
    const char* const verb = use->is_write ? "wrote" : "read";
    return findings_.report(
        FindingKind::host_race,
        std::string{"the host "} + verb + (allocation->is_pinned() ? " pinned" : " managed") +
            " memory at offset " + std::to_string(use->address - allocation->range.address) +
            " before it had waited for " +
            (std::holds_alternative<Launch>(operation.work) ? "a kernel that writes it" : "a write to it"),
        {{"allocated", allocation->created},
         {"queued", operation.actor},
         {verb, callers_.intern(detail::kByTheHost, site)}});
  }
}

void EarlyUses::excuse() noexcept {
  ++excuses_;
  PageGuard::open_all();
}

}  // namespace misfire::fake
