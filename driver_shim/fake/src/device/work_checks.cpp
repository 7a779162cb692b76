#include "device/work_checks.h"

#include <misfire/detail/text.h>

#include "code/module.h"
#include "device/launch.h"

#include <algorithm>

namespace misfire::fake {
namespace {

using hazards::Access;
using hazards::Span;

bool starts_unwritten(const Allocation& allocation) {
  return !allocation.is_host_visible() && (allocation.use == Use::buffer || allocation.use == Use::pooled ||
                                           allocation.use == Use::mapping || allocation.use == Use::graph);
}

std::string part_text(const Allocation& allocation, Span span) {
  if (span.size() == allocation.range.bytes) return "an allocation of " + text::counted(span.size(), "byte");
  return text::counted(span.size(), "byte") + " at offset " + std::to_string(span.start) +
         " of an allocation of " + std::to_string(allocation.range.bytes);
}

const char* verb_of(Access::Kind kind) {
  constexpr const char* kVerbs[] = {"read", "updated", "wrote", "released"};
  return kVerbs[static_cast<std::size_t>(kind)];
}

/// Both are in ascending order. Gives the parts of `ranges` that are, or are not, in `others`.
std::vector<Range> sifted(std::span<const Range> ranges, std::span<const Range> others, bool are_in) {
  std::vector<Range> parts;
  auto other = others.begin();
  for (const Range range : ranges) {
    const CUdeviceptr end = range.address + range.bytes;
    for (CUdeviceptr start = range.address; start < end;) {
      while (other != others.end() && other->address + other->bytes <= start) ++other;
      const bool is_in = other != others.end() && other->address <= start;
      const CUdeviceptr stop =
          other == others.end() ? end : std::min(end, other->address + (is_in ? other->bytes : 0));
      if (is_in == are_in) parts.push_back({start, stop - start});
      start = stop;
    }
  }
  return parts;
}

template <class Visit>
void for_each_part(const Region& region, Range range, Visit visit) {
  if (region.is_pageable()) return;
  if (region.allocation->range.overlaps(range)) visit(*region.allocation);
  for (const auto& neighbour : region.neighbours) {
    if (neighbour->range.overlaps(range)) visit(*neighbour);
  }
}

}  // namespace

void WorkChecks::before_running(Operation& operation) {
  order_.widen(operation.stamp);
  early.before_running(operation);
  for (const Watched& watched : operation.watched) watched.compare();
}

void WorkChecks::after_running(Operation& operation) {
  if (const auto* release = std::get_if<Release>(&operation.work)) {
    return touch(operation, *release->allocation, release->allocation->range, Kind::release);
  }
  const auto [to, from] = regions_of(operation.work);
  if (to == nullptr) return;
  if (operation.reads_flag) {
    follow_flag_writers(operation, {&from->range, 1});
    return touch(operation, *to, Kind::write);
  }
  // A copy of bytes that were never written does not make them so.
  const std::vector<Range> gaps =
      from != nullptr ? gaps_of(std::get<Copy>(operation.work)) : std::vector<Range>{};
  if (from != nullptr) touch(operation, *from, Kind::read);
  touch(operation, *to, Kind::write);
  for (const Range gap : gaps) {
    for_each_part(*to, gap,
                  [&](const Allocation& part) { part.shadow->is_written.assign(span_in(part, gap), false); });
  }
}

std::vector<Range> WorkChecks::gaps_of(const Copy& copy) const {
  std::vector<Range> gaps;
  if (!copy.to.is_on_device() || !copy.from.is_on_device() || !unfinished_.empty()) return gaps;
  for (std::size_t index = 0; index < copy.from.row_count(); ++index) {
    const Range row = copy.from.row(index);
    for_each_part(copy.from, row, [&](const Allocation& part) {
      for (const Range gap : unwritten(part, row))
        gaps.push_back({gap.address - row.address + copy.to.row(index).address, gap.bytes});
    });
  }
  return gaps;
}

void WorkChecks::excuse_earlier_polls(const Operation& poll) {
  const Region& flag = std::get<Copy>(poll.work).from;
  flag.allocation->shadow->history.forget_reads(span_in(*flag.allocation, flag.range));
}

void WorkChecks::follow_flag_writers(Operation& operation, std::span<const Range> flags) {
  if (flags.empty()) return;
  const auto follow = [&](const hazards::Stamp& writer) {
    if (operation.stamp.covers(writer)) return;
    order_.add_late_edge(writer, operation.stamp);
    early.excuse();
  };
  bool may_be_from_host = false;
  for (const Range flag : flags.first(std::min(flags.size(), kMostRanges))) {
    const auto& allocation = memory_.find(flag.address);
    if (!allocation) continue;
    may_be_from_host |= allocation->is_host_visible();
    std::ranges::for_each(allocation->shadow->history.writers_of(span_in(*allocation, flag)), follow);
  }
  // What these have written is not known before they end.
  std::ranges::for_each(unfinished_, follow);
  if (may_be_from_host) {
    follow(order_.now());
    early.excuse();
    pinned.excuse_changes();
  }
  order_.widen(operation.stamp);
}

void WorkChecks::after_launch(Operation& operation, const LaunchOutcome& outcome, Attention attention) {
  const LaunchReport& report = outcome.report;
  follow_flag_writers(operation, outcome.flags_read);
  if (attention == Attention::awaited) early.after_awaited(operation, report.writes);
  for (const auto& [kind, message] : outcome.mistakes)
    findings_.report(kind, kernel_title(report.kernel) + ": " + message, {{"launched", operation.actor}});
  // Other work may have written the bytes while the launch was paused.
  if (const auto& first = report.computed_from_unwritten; first && unfinished_.size() <= 1) {
    if (const auto& allocation = memory_.find(first->address);
        allocation && !unwritten(*allocation, *first).empty()) {
      findings_.report(FindingKind::uninitialized_read,
                       kernel_title(report.kernel) + " computed from memory that nothing had written: " +
                           part_text(*allocation, span_in(*allocation, *first)) +
                           (outcome.unwritten_reader.empty() ? "" : "; " + outcome.unwritten_reader),
                       {{"allocated", allocation->created}, {"read", operation.actor}});
    }
  }
  // Reading a flag that another stream or the host sets is how a kernel waits for them.
  touch(operation, sifted(report.reads, outcome.synchronised, false), Kind::read);
  touch(operation, sifted(report.writes, outcome.synchronised, false), Kind::write);
  touch(operation, sifted(report.writes, outcome.synchronised, true), Kind::atomic);
  for (const Range page : outcome.partly_written) {
    if (const auto& allocation = memory_.find(page.address))
      note_written(*allocation, span_in(*allocation, page));
  }
  if (outcome.overrun) report_stray_access(operation, outcome.overrun->access, outcome.overrun->message);
  if (report.illegal_access || report.overran_own_memory)
    report_stray_access(operation, report.illegal_access, outcome.message);
}

void WorkChecks::report_stray_access(const Operation& operation, std::optional<Range> access,
                                     const std::string& message) {
  const CUdeviceptr address = access.value_or(Range{}).address;
  if (const ReleasedObject* object = released_.find(address)) {
    if (callers_.is_excused(object->released)) return;
    return findings_.report(
        FindingKind::use_after_free, message,
        {{"allocated", object->created}, {"released", object->released}, {"used", operation.actor}});
  }
  const Function& kernel = *std::get<Launch>(operation.work).function;
  if (const auto& holder = memory_.find(address);
      holder && holder->home == Home::device && holder->device != kernel.device &&
      memory_.rights(*holder, {kernel.context, kernel.device}) == CU_MEM_ACCESS_FLAGS_PROT_NONE) {
    return findings_.report(FindingKind::wrong_device, message,
                            {{"allocated", holder->created}, {"used", operation.actor}});
  }
  const auto& nearest = memory_.find_nearest(address);
  findings_.report(FindingKind::out_of_bounds, message,
                   {{"allocated", nearest ? nearest->created : Actor::unknown}, {"used", operation.actor}});
}

void WorkChecks::touch(const Operation& operation, const Region& region, Kind kind) {
  if (region.is_pageable()) return;
  for (const Range range : region.ranges()) {
    for_each_part(region, range, [&](const Allocation& part) { touch(operation, part, range, kind); });
  }
}

void WorkChecks::touch(const Operation& operation, std::span<const Range> ranges, Kind kind) {
  for (std::size_t index = 0; index < ranges.size(); ++index) {
    for (Range rest = ranges[index]; rest.bytes != 0;) {
      // Memory that a kernel has freed is gone by now.
      const auto& allocation = memory_.find_overlap(rest);
      if (!allocation) break;
      const Span span = span_in(*allocation, rest);
      if (index < kMostRanges) {
        touch(operation, *allocation, rest, kind);
      } else if (kind != Kind::read) {
        note_written(*allocation, {0, allocation->range.bytes});
      }
      const CUdeviceptr end = allocation->range.address + span.end;
      rest = {end, rest.address + rest.bytes - end};
    }
  }
}

void WorkChecks::touch(const Operation& operation, const Allocation& allocation, Range range, Kind kind) {
  const Span span = span_in(allocation, range);
  const Access access{kind, operation.actor, operation.stamp};
  if (allocation.awaits_first_launch()) {
    return findings_.report(FindingKind::race,
                            "no launch of its graph comes before an access to " + part_text(allocation, span),
                            {{"allocated", allocation.created}, {verb_of(kind), operation.actor}});
  }
  if (allocation.is_gone) {
    if (kind != Kind::release)
      report_conflict(allocation, access, {{Kind::release, allocation.freed_by}, span});
    return;
  }
  // Such work was most likely meant for the allocation that had the address before.
  if (const auto& freed = allocation.earlier_free;
      freed && kind != Kind::release && !operation.stamp.covers(freed->stamp))
    return report_conflict(allocation, access, {*freed, span});
  if (!operation.stamp.covers(allocation.shadow->usable_after)) {
    findings_.report(
        FindingKind::race,
        "nothing orders an access to " + part_text(allocation, span) + " after the stream that allocated it",
        {{"allocated", allocation.created}, {verb_of(kind), operation.actor}});
  }
  if (const auto conflict = allocation.shadow->history.add(span, access))
    report_conflict(allocation, access, *conflict);
  if (kind != Kind::atomic) look_for_host_writes(operation, allocation, span, kind);
  if (kind == Kind::write || kind == Kind::atomic) note_written(allocation, span);
}

void WorkChecks::note_written(const Allocation& allocation, Span span) {
  if (starts_unwritten(allocation)) allocation.shadow->is_written.assign(span, true);
  if (allocation.shadow->watch) allocation.shadow->watch->accept(span);
}

void WorkChecks::look_for_host_writes(const Operation& operation, const Allocation& allocation, Span span,
                                      Kind kind) {
  for (const Watched& watched : operation.watched) {
    if (watched.base() != allocation.range.address) continue;
    std::size_t bytes = 0;
    for (const Span changed : watched.changed()) bytes += changed.within(span).size();
    if (bytes == 0) continue;
    const char* user = std::holds_alternative<Launch>(operation.work)
                           ? (kind == Kind::read ? "a kernel that reads it" : "a kernel that writes it")
                       : kind == Kind::read ? "a copy from it"
                                            : "a write to it";
    findings_.report(FindingKind::host_race,
                     "the host changed " + text::counted(std::min<std::size_t>(bytes, span.size()), "byte") +
                         " of pinned memory while " + user + " was queued",
                     {{"allocated", allocation.created}, {"queued", operation.actor}});
  }
}

void WorkChecks::report_conflict(const Allocation& allocation, const Access& access,
                                 const hazards::Conflict& conflict) {
  const Access& earlier = conflict.earlier;
  const std::string part = part_text(allocation, conflict.span);
  if (access.kind != Kind::release && earlier.kind != Kind::release) {
    return findings_.report(FindingKind::race, "nothing orders two accesses to " + part,
                            {{"allocated", allocation.created},
                             {verb_of(earlier.kind), earlier.actor},
                             {verb_of(access.kind), access.actor}});
  }
  if (access.kind == earlier.kind) {
    return findings_.report(
        FindingKind::double_free, part + " went back to its pool twice",
        {{"allocated", allocation.created}, {"released", earlier.actor}, {"repeated", access.actor}});
  }
  const Access& release = access.kind == Kind::release ? access : earlier;
  const Access& use = access.kind == Kind::release ? earlier : access;
  if (callers_.is_excused(release.actor)) return;
  // Pinned memory that is still there can only have gone back to a pool.
  const bool is_host_race = allocation.is_pinned() && !allocation.pool && !allocation.is_gone;
  findings_.report(is_host_race ? FindingKind::host_race : FindingKind::use_after_free,
                   "the release of " + part + " is not ordered after work that uses it",
                   {{"allocated", allocation.created}, {"released", release.actor}, {"used", use.actor}});
}

/// This does not wait for the work to run, which after a fault it never would. A pointer to a part of an
/// allocation may be where its neighbour ends, so a kernel counts only for a whole one.
bool WorkChecks::report_queued_use(const Allocation& allocation, Range range, const Access& release) {
  const Operation* user = scheduler_.find_queued(release.stamp, [&](const Work& work) {
    return (range == allocation.range || !std::holds_alternative<Launch>(work)) &&
           refers_to(work, range, memory_);
  });
  // Work from before the allocation uses the one that had its address.
  if (user != nullptr && allocation.shadow->usable_after.covers(user->stamp)) user = nullptr;
  if (user != nullptr)
    report_conflict(allocation, release, {{Kind::write, user->actor}, span_in(allocation, range)});
  return user != nullptr;
}

void WorkChecks::before_release(const Allocation& allocation) {
  const Access release{Kind::release, callers_.current(), order_.now()};
  if (report_queued_use(allocation, allocation.range, release)) return;
  if (const auto conflict = allocation.shadow->history.add({0, allocation.range.bytes}, release))
    report_conflict(allocation, release, *conflict);
}

void WorkChecks::block_taken(const PoolBlock& block) {
  const auto& allocation = memory_.find_latest(block.address);
  if (!allocation || block.bytes == 0) return;
  allocation->shadow->history.take(
      span_in(*allocation, {block.address, std::min(block.bytes, allocation->range.bytes)}), order_.now());
}

void WorkChecks::block_returned(const PoolBlock& block, Stream* stream) {
  const auto& allocation = memory_.find_latest(block.address);
  if (!allocation || block.bytes == 0) return;
  const Range range{block.address, std::min(block.bytes, allocation->range.bytes)};
  const Access release{Kind::release, callers_.intern("to a pool", block.site),
                       stream != nullptr ? scheduler_.mark(*stream) : order_.now()};
  const auto conflict = allocation->shadow->history.give_back(span_in(*allocation, range), release);
  if (conflict) return report_conflict(*allocation, release, *conflict);
  report_queued_use(*allocation, range, release);
}

std::vector<Range> WorkChecks::unwritten(const Allocation& allocation, Range range) const {
  std::vector<Range> gaps;
  if (!starts_unwritten(allocation) || has_skipped_kernel_) return gaps;
  allocation.shadow->is_written.visit(span_in(allocation, range), [&](Span part, bool is_written) {
    if (!is_written) gaps.push_back({allocation.range.address + part.start, part.size()});
  });
  return gaps;
}

}  // namespace misfire::fake
