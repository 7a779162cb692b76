#include "call_checks.h"

#include <misfire/detail/missing_pop.h>

#include <algorithm>

namespace misfire::fake {
namespace {

bool is_release(const EntryInfo& entry) {
  return entry.call_class == CallClass::release || entry.name.ends_with("Destroy") ||
         entry.name.starts_with("cuDevicePrimaryCtxRe");
}

/// Programs put the other calls to find out whether there is a context.
bool is_work(const EntryInfo& entry) {
  return entry.call_class != CallClass::query && entry.call_class != CallClass::context;
}

void report_late_call(Request& request, const std::string& what, const Grave& grave,
                      FindingKind kind_of_use) {
  Chronicle& chronicle = request.system.chronicle;
  if (chronicle.is_excused(grave.released)) return;
  const bool releases = is_release(info(request.call.entry));
  const FindingKind kind = grave.went_with_context ? FindingKind::stale_handle
                           : releases              ? FindingKind::double_free
                                                   : kind_of_use;
  const char* when = grave.went_with_context ? " after its context had ended"
                     : releases              ? " a second time"
                                             : " after its release";
  chronicle.report(kind, what + (releases ? " was released" : " was used") + when,
                   {{"created", grave.created},
                    {"released", grave.released},
                    {releases ? "repeated" : "used", chronicle.caller()}});
}

std::string allocation_text(const Grave& grave) {
  return "an allocation of " + std::to_string(grave.bytes) + " bytes";
}

void report_push(System& system, const ThreadState::Push& push) {
  if (system.scheduler.fault().code != CUDA_SUCCESS) return;
  system.chronicle.report(FindingKind::context_stack, std::string{detail::kMissingPop},
                          {{"pushed", push.actor}});
}

}  // namespace

void check_missing_handle(Request& request, const char* noun, const void* handle) {
  if (info(request.call.entry).name.starts_with("cuCtxGet")) return;
  const Grave* grave = request.system.chronicle.grave_at(address_of(handle));
  const std::string article = std::string_view{"aeiou"}.find(*noun) == std::string_view::npos ? "a " : "an ";
  report_late_call(request, article + noun, grave != nullptr ? *grave : Grave{}, FindingKind::stale_handle);
}

void check_refused_free(Request& request, CUdeviceptr address) {
  const auto& queued = request.system.memory.find(address);
  const Grave* buried = request.system.chronicle.grave_at(address);
  const Grave grave = queued && queued->is_freed ? Grave{queued->range.address, queued->range.bytes,
                                                         queued->created, queued->freed_by}
                      : buried != nullptr        ? *buried
                                                 : Grave{};
  if (grave.address == address && address != 0)
    report_late_call(request, allocation_text(grave), grave, FindingKind::use_after_free);
}

void check_refused_range(Request& request, Range range) {
  Chronicle& chronicle = request.system.chronicle;
  const auto& allocation = request.system.memory.find(range.address);
  if (const Grave* grave = allocation ? nullptr : chronicle.grave_at(range.address)) {
    report_late_call(request, allocation_text(*grave), *grave, FindingKind::use_after_free);
  } else if (allocation && allocation->is_freed) {
    const Grave queued{allocation->range.address, allocation->range.bytes, allocation->created,
                       allocation->freed_by};
    report_late_call(request, allocation_text(queued), queued, FindingKind::use_after_free);
  } else if (const auto& nearest = allocation || AddressSpace::kDeviceSpace.contains(range.address)
                                       ? request.system.memory.find_nearest(range.address)
                                       : allocation) {
    chronicle.report(FindingKind::out_of_bounds,
                     "a copy or fill of " + std::to_string(range.bytes) + " bytes is " +
                         request.system.memory.whereabouts(range),
                     {{"allocated", nearest->created}, {"used", chronicle.caller()}});
  }
}

void check_missing_context(Request& request) {
  Chronicle& chronicle = request.system.chronicle;
  const ThreadState& thread = request.system.thread();
  if (!is_work(info(request.call.entry)) || chronicle.is_excused(thread.last_pop)) return;
  chronicle.report(FindingKind::no_context, "work was attempted on a thread with no current context",
                   {{"popped", thread.last_pop}, {"attempted", chronicle.caller()}});
}

void check_destroyed_context(Request& request, const Context& context) {
  if (!is_work(info(request.call.entry))) return;
  report_late_call(request, "a context", {.created = context.created, .released = context.ended},
                   FindingKind::stale_handle);
}

void check_spare_primary_release(Request& request, const Device& device) {
  if (!device.primary) return;
  report_late_call(request, "the primary context",
                   {.created = device.primary->created, .released = device.primary->ended},
                   FindingKind::double_free);
}

void note_push(Request& request, const Context& context) {
  ThreadState& thread = request.system.thread();
  const bool is_repeat = std::any_of(thread.stack.begin(), thread.stack.end(),
                                     [&](const auto& lower) { return lower.get() == &context; });
  thread.pushes.push_back(
      {context.handle, request.system.chronicle.caller(), !thread.stack.empty(), is_repeat});
}

void note_pop(Request& request) {
  ThreadState& thread = request.system.thread();
  Chronicle& chronicle = request.system.chronicle;
  if (!thread.pushes.empty()) thread.pushes.pop_back();
  if (!thread.stack.empty()) {
    thread.last_pop = chronicle.caller();
  } else if (!chronicle.is_excused(thread.last_pop)) {
    chronicle.report(FindingKind::context_stack, "a context was popped from an empty stack",
                     {{"emptied", thread.last_pop}, {"popped", chronicle.caller()}});
  }
}

/// Destroying the current context pops it, once.
void check_pushes_of_ending_context(Request& request, const Context& context) {
  ThreadState& thread = request.system.thread();
  if (!thread.stack.empty() && thread.stack.back().get() == &context)
    thread.last_pop = request.system.chronicle.caller();
  std::erase_if(thread.pushes, [&](const ThreadState::Push& push) {
    if (push.context == context.handle && push.is_repeat) report_push(request.system, push);
    return push.context == context.handle;
  });
}

/// A push onto an empty stack that is left to the end does what cuCtxSetCurrent does. A sweep still sees it,
/// if the clean run pops it.
void check_pushes_left(System& system, const ThreadState& thread) {
  for (const ThreadState::Push& push : thread.pushes) {
    if (push.hides_another) report_push(system, push);
  }
}

void note_failure(System& system, const Call& call, bool took_effect) {
  const EntryInfo& entry = info(call.entry);
  const bool is_pop = entry.name == "cuCtxPopCurrent";
  if (took_effect && (is_pop || is_release(entry) || entry.name == "cuCtxSetCurrent"))
    system.chronicle.excuse(system.chronicle.actor(entry.name, call.site));
  std::vector<ThreadState::Push>& pushes = system.thread().pushes;
  if (!pushes.empty() && (took_effect ? entry.name == "cuCtxPushCurrent" : is_pop)) pushes.pop_back();
}

void report_call_after_fork(System& system, const Call& call) {
  if (!system.options.on_finding ||
      system.fork_reported_in.exchange(process_generation()) == process_generation())
    return;
  system.options.on_finding(
      Incident{FindingKind::after_fork,
               "the driver was called in a child that was forked after cuInit",
               {{"started", "cuInit", system.init_site}, {"called", info(call.entry).name, call.site}}}
          .named());
}

}  // namespace misfire::fake
