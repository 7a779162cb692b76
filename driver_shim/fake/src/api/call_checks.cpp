#include "api/call_checks.h"

#include <misfire/detail/entry_facts.h>
#include <misfire/detail/runtime_entries.h>
#include <misfire/detail/shared_messages.h>
#include <misfire/result_code.h>

#include <algorithm>

namespace misfire::fake {
namespace {

/// Programs put the other calls to find out whether there is a context.
bool is_work(const EntryInfo& entry) {
  return entry.call_class != CallClass::query && entry.call_class != CallClass::context;
}

void report_late_call(Request& request, const std::string& what, const ReleasedObject& object,
                      FindingKind kind_of_use) {
  System& system = request.system;
  if (system.callers.is_excused(object.released)) return;
  const bool releases = detail::facts_of(request.call.entry).ends_object;
  const FindingKind kind = object.went_with_context ? FindingKind::stale_handle
                           : releases               ? FindingKind::double_free
                                                    : kind_of_use;
  const char* when = object.went_with_context ? " after its context had ended"
                     : releases               ? " a second time"
                                              : " after its release";
  system.findings.report(kind, what + (releases ? " was released" : " was used") + when,
                         {{"created", object.created},
                          {"released", object.released},
                          {releases ? "repeated" : "used", system.callers.current()}});
}

std::string allocation_text(const ReleasedObject& object) {
  return "an allocation of " + std::to_string(object.bytes) + " bytes";
}

void report_push(System& system, const ThreadState::Push& push) {
  if (system.scheduler.fault().code != CUDA_SUCCESS) return;
  system.findings.report(FindingKind::context_stack, std::string{detail::kMissingPop},
                         {{"pushed", push.actor}});
}

}  // namespace

void check_missing_handle(Request& request, const char* noun, const void* handle) {
  if (detail::facts_of(request.call.entry).probes_context) return;
  const ReleasedObject* object = request.system.released.find(address_of(handle));
  const std::string article = std::string_view{"aeiou"}.find(*noun) == std::string_view::npos ? "a " : "an ";
  report_late_call(request, article + noun, object != nullptr ? *object : ReleasedObject{},
                   FindingKind::stale_handle);
}

void check_refused_free(Request& request, CUdeviceptr address) {
  const auto& queued = request.system.memory.find_latest(address);
  if (queued && queued->awaits_first_launch()) return;
  const ReleasedObject* earlier = request.system.released.find(address);
  const ReleasedObject object =
      queued && queued->is_freed
          ? ReleasedObject{queued->range.address, queued->range.bytes, queued->created, queued->freed_by}
      : earlier != nullptr ? *earlier
                           : ReleasedObject{};
  if (object.address == address && address != 0)
    report_late_call(request, allocation_text(object), object, FindingKind::use_after_free);
}

void check_refused_range(Request& request, Range range) {
  System& system = request.system;
  const auto& allocation = request.system.memory.find_latest(range.address);
  if (const ReleasedObject* object = allocation ? nullptr : system.released.find(range.address)) {
    report_late_call(request, allocation_text(*object), *object, FindingKind::use_after_free);
  } else if (allocation && allocation->is_freed) {
    if (request.may_make_node && allocation->use == Use::graph) return;
    if (allocation->awaits_first_launch()) return;
    const ReleasedObject queued{allocation->range.address, allocation->range.bytes, allocation->created,
                                allocation->freed_by};
    report_late_call(request, allocation_text(queued), queued, FindingKind::use_after_free);
  } else if (!allocation && system.memory.find_reservation(range).bytes != 0) {
    system.findings.report(FindingKind::out_of_bounds,
                           "a copy or fill of " + std::to_string(range.bytes) +
                               " bytes is at reserved addresses with no memory mapped to them",
                           {{"used", system.callers.current()}});
  } else if (const auto& nearest = allocation || AddressSpace::kDeviceSpace.contains(range.address)
                                       ? request.system.memory.find_nearest(range.address)
                                       : allocation) {
    system.findings.report(FindingKind::out_of_bounds,
                           "a copy or fill of " + std::to_string(range.bytes) + " bytes is " +
                               request.system.memory.whereabouts(range),
                           {{"allocated", nearest->created}, {"used", system.callers.current()}});
  }
}

void check_missing_context(Request& request) {
  System& system = request.system;
  const ThreadState& thread = request.system.thread();
  if (!is_work(info(request.call.entry)) || system.callers.is_excused(thread.last_pop)) return;
  system.findings.report(FindingKind::no_context, "work was attempted on a thread with no current context",
                         {{"popped", thread.last_pop}, {"attempted", system.callers.current()}});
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
      {context.handle, request.system.callers.current(), !thread.stack.empty(), is_repeat});
}

void note_pop(Request& request) {
  ThreadState& thread = request.system.thread();
  System& system = request.system;
  if (!thread.pushes.empty()) thread.pushes.pop_back();
  if (!thread.stack.empty()) {
    thread.last_pop = system.callers.current();
  } else if (!system.callers.is_excused(thread.last_pop)) {
    system.findings.report(FindingKind::context_stack, "a context was popped from an empty stack",
                           {{"emptied", thread.last_pop}, {"popped", system.callers.current()}});
  }
}

/// Destroying the current context pops it, once.
void check_pushes_of_ending_context(Request& request, const Context& context) {
  ThreadState& thread = request.system.thread();
  if (!thread.stack.empty() && thread.stack.back().get() == &context)
    thread.last_pop = request.system.callers.current();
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

void check_mixed_contexts(Request& request, const char* what, CUcontext used, CUcontext of_stream) {
  System& system = request.system;
  const Context* const one = system.contexts.find(used);
  const Context* const other = system.contexts.find(of_stream);
  if (one == nullptr || other == nullptr || one->device == other->device) return;
  system.findings.report(FindingKind::wrong_device,
                         std::string{what} + " of device " + std::to_string(one->device) +
                             " was used with a stream of device " + std::to_string(other->device),
                         {{"used", system.callers.current()}});
}

CUresult note_error(Request& request, CUresult code) {
  System& system = request.system;
  const EntryInfo& entry = info(request.call.entry);
  const bool releases = detail::facts_of(entry.entry).ends_object;
  if (is_sticky(code) && !releases && (entry.observes_work || entry.call_class == CallClass::copy))
    system.scheduler.note_fault_met();
  if (system.captures.empty() || code == CUDA_ERROR_NOT_READY || is_sticky(code)) return code;
  const bool was_begin = code == CUDA_ERROR_ILLEGAL_STATE && detail::facts_of(entry.entry).begins_capture;
  if (was_begin || (!releases && (code == CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED ||
                                  code == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT ||
                                  (code == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED && entry.observes_work))))
    system.captures.note_refusal(system.callers.current(), was_begin);
  system.captures.note_failure(Captures::Failure::other);
  return code;
}

void check_unmet_fault(System& system) {
  const DeviceFault& fault = system.scheduler.fault();
  if (fault.unmet == Actor::unknown) return;
  system.findings.report(
      FindingKind::swallowed_error,
      "the program exited with status 0, and no wait or copy had met the device's fault: " + fault.message,
      {{"queued", fault.unmet}});
}

void note_failure(System& system, const Call& call, bool took_effect) {
  using detail::StackEffect;
  const detail::EntryFacts& facts = detail::facts_of(call.entry);
  const StackEffect effect = facts.stack_effect;
  if (took_effect && (facts.ends_object || effect == StackEffect::pop || effect == StackEffect::replace))
    system.callers.excuse(system.callers.intern(name_for_program(call), call.site, {}, call.will_be_failed));
  using Failure = Captures::Failure;
  system.captures.note_failure(
      took_effect          ? (facts.begins_capture ? Failure::of_begin_that_took_effect : Failure::other)
      : facts.ends_capture ? Failure::of_end
                           : Failure::other);
  std::vector<ThreadState::Push>& pushes = system.thread().pushes;
  if (!pushes.empty() && effect == (took_effect ? StackEffect::push : StackEffect::pop)) pushes.pop_back();
}

void report_call_after_fork(SharedState& fake, const Call& call) {
  if (!fake.options.on_finding ||
      fake.fork_reported_in.exchange(process_generation()) == process_generation())
    return;
  fake.options.on_finding(PendingFinding{
      FindingKind::after_fork,
      "the driver was called in a child that was forked after cuInit",
      {{"started", {fake.init_call, fake.init_site}}, {"called", {name_for_program(call), call.site}}}}
                              .named());
}

}  // namespace misfire::fake
