#include "convert/process_failures.h"

#include <misfire/detail/entry_facts.h>
#include <misfire/detail/quoting.h>
#include <misfire/detail/result_words.h>
#include <misfire/plan.h>

namespace misfire::cli {
namespace {

/// Each failure is in two series, and some are probes.
constexpr std::size_t kMostRuns = 4 * kMaxPlanRules;

bool is_poll(const EntryInfo& entry) { return entry.observes_work && entry.call_class == CallClass::query; }

/// Programs ask such questions on purpose. A rule would break a sound call if the count were off by one.
bool is_probe(const EntryInfo& entry, CUresult code) {
  switch (code) {
    case CUDA_ERROR_NOT_INITIALIZED:
    case CUDA_ERROR_DEINITIALIZED: return entry.entry != Entry::cuInit;
    case CUDA_ERROR_INVALID_CONTEXT:
    case CUDA_ERROR_CONTEXT_IS_DESTROYED:
    case CUDA_ERROR_PRIMARY_CONTEXT_ACTIVE:
    case CUDA_ERROR_NOT_FOUND:
    case CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED:
    case CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED: return true;
    case CUDA_ERROR_INVALID_VALUE:
    case CUDA_ERROR_INVALID_DEVICE: return entry.call_class == CallClass::query;
    default: return false;
  }
}

std::string note_on(const TracedCall& call) {
  std::string note = "Line " + std::to_string(call.line) + ": " + call.name;
  if (!call.kernel.empty()) note += " of " + text::cite(call.kernel);
  if (!call.site.empty()) note += " at " + text::cite(call.site);
  if (!call.function.empty()) note += " in " + text::cite(call.function);
  const detail::Api api = detail::api_of(call.name);
  note += call.deferred == CUDA_SUCCESS ? " gave " + describe(api, call.result)
                                        : " queued work that gave " + describe(api, call.deferred);
  return note + (call.injected ? ", injected." : ".");
}

}  // namespace

void ProcessFailures::add(const EntryInfo& entry, const TracedCall& call) {
  NamedCalls& named = calls_[entry.entry];
  CallSeries& at_site = named.by_site[call.site];
  const Position position{&named.all, &at_site, named.all.count(call.thread), at_site.count(call.thread)};

  // The last error is only that of an earlier call.
  if (detail::api_of(entry.entry) == detail::Api::runtime && detail::facts_of(entry.entry).describes_error &&
      !call.injected)
    return;
  check_fault_lasts(entry, call);
  if (call.deferred != CUDA_SUCCESS) {
    mark(position, {call.deferred, Effect::deferred}, call);
    awaited_.insert(call.deferred);
  } else if (call.failed()) {
    add_failure(entry, call, position);
  }

  ThreadState& thread = threads_[call.thread];
  if (is_poll(entry)) {
    thread.polls = call.result == CUDA_ERROR_NOT_READY ? thread.polls + 1 : 0;
  } else if (call.result == CUDA_SUCCESS &&
             (entry.queues_work || entry.observes_work || detail::facts_of(entry.entry).records_event)) {
    thread = {position};
    if (!call.kernel.empty()) latest_kernel_ = call.kernel;
  }
}

void ProcessFailures::check_fault_lasts(const EntryInfo& entry, const TracedCall& call) {
  if (!fault_ || !fault_->injected || entry.survives_fault || call.start_ns < fault_->met_at_ns) return;
  if (call.result == fault_->code && !call.injected) return;
  outlived_.insert(fault_->code);
  fault_.reset();
}

void ProcessFailures::add_failure(const EntryInfo& entry, const TracedCall& call, const Position& position) {
  const CUresult code = call.result;
  if (fault_ && !call.injected && (code == fault_->code || !entry.survives_fault)) return;

  const bool was_awaited = !call.injected && awaited_.erase(code) > 0;
  std::string remark;
  if (is_sticky(code) && !outlived(code) && !fault_) {
    fault_ = {code, call.injected || was_awaited, call.start_ns + call.duration_ns};
    if (!fault_->injected) {
      remark = "\nThis call met a device fault, so later calls fail too and need no rules.";
      if (!latest_kernel_.empty())
        remark += "\nThe latest kernel launched was " + text::cite(latest_kernel_) + '.';
    }
  }
  if (was_awaited) return;
  if (!call.injected && is_probe(entry, code)) return mark(position, {.code = code, .is_probe = true}, call);
  if (!is_poll(entry) || call.on_fake) return mark(position, {code}, call, remark);

  const ThreadState& thread = threads_[call.thread];
  remark += "\nThe fake is polled fewer or more times than a GPU, so the rule is on ";
  if (position.among_all <= thread.polls + 1 || !thread.anchor) {
    mark({position.all, position.at_site, 1, 1}, {code}, call, remark + "the first poll.");
  } else {
    mark(*thread.anchor, {code, Effect::deferred}, call, remark + "the work before the poll.");
  }
}

void ProcessFailures::mark(const Position& position, FailureKind kind, const TracedCall& call,
                           std::string_view remark) {
  for (const auto& [series, occurrence] :
       {std::pair{position.all, position.among_all}, std::pair{position.at_site, position.among_site}}) {
    if (series->extend(kind, occurrence)) continue;
    overflowed_ = ++runs_ > kMostRuns;
    if (!overflowed_)
      series->start({kind, {occurrence, occurrence}, call.line, note_on(call).append(remark)});
  }
}

}  // namespace misfire::cli
