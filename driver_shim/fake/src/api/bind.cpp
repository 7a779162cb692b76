#include "api/bind.h"

#include "api/call_checks.h"
#include "api/capture_rules.h"
#include "memory/host_budget.h"

#include <misfire/detail/call_stack.h>
#include <misfire/result_code.h>

namespace misfire::fake {
namespace {

/// The release in which sizes and device addresses grew to 64 bits, in symbols that end in _v2.
constexpr int kFirst64BitApi = 3020;

/// Drops the state and the default streams of threads that have ended. Their queued work stays.
void forget_ended_threads(System& system) {
  system.threads.forget_ended([&](ThreadId id, const ThreadState& state) {
    check_pushes_left(system, state);
    for (const auto& weak : state.stream_contexts) {
      const std::shared_ptr<Context> context = weak.lock();
      if (!context) continue;
      if (const auto own = context->thread_streams.extract(id)) system.captures.end_begun_on(*own.mapped());
    }
  });
}

/// Whether a later finding may name the call. The others are spared the cost of a stack: if one of them is
/// itself a mistake, the finding has only its innermost frame, unless a layer has taken the stack.
bool may_be_remembered(Entry entry) {
  return info(entry).call_class != CallClass::query && entry != Entry::cuCtxSetCurrent;
}

CUresult run_body(Request& request, Context* current, CUresult (*body)(Request&, Context*)) {
  try {
    return body(request, current);
  } catch (const HostMemoryExhausted& exhausted) {
    System& system = request.system;
    system.outbox.say(std::string{name_for_program(request.call)} + ": " + exhausted.what());
    system.outbox.tell(system.options.on_host_exhausted, exhausted.what());
    return request.fail(CUDA_ERROR_OUT_OF_MEMORY, exhausted.what());
  }
}

CUresult admit_and_run(GuardedSystem& fake, Call& call, Needs needs, CUresult (*body)(Request&, Context*)) {
  // These come before the lock, which a kernel's own thread holds and a forked child may never get.
  if (InsideWork::of(fake)) return CUDA_ERROR_NOT_PERMITTED;
  if (may_be_remembered(call.entry)) detail::capture_stack(call);
  if (fake.is_forked()) {
    report_call_after_fork(fake, call);
    return CUDA_ERROR_NOT_INITIALIZED;
  }
  if (fake.is_shut_down.load(std::memory_order_relaxed)) return CUDA_ERROR_DEINITIALIZED;

  Request request{fake, call};
  System& system = request.system;
  forget_ended_threads(system);
  auto& explanation = system.thread().explanation;
  if (explanation && explanation->entry == call.entry) explanation.reset();
  if (fake.initialised_in.load(std::memory_order_relaxed) == 0 && call.entry != Entry::cuInit &&
      is_modelled(call.entry)) {
    return CUDA_ERROR_NOT_INITIALIZED;
  }
  const Found<Context> current = needs == Needs::context ? request.context() : Found<Context>{nullptr};
  if (!current) return current.error();
  if (*current != nullptr && (*current)->has_32_bit_api && info(call.entry).since == kFirst64BitApi) {
    return request.report(CUDA_ERROR_INVALID_CONTEXT,
                          "the context came from the symbol cuCtxCreate, which is for the 32-bit API; "
                          "look up cuCtxCreate_v2 or later");
  }
  const CUresult fault = system.scheduler.fault().code;
  if (fault != CUDA_SUCCESS && !info(call.entry).survives_fault) return note_error(request, fault);
  const CUresult refusal = system.captures.empty() ? CUDA_SUCCESS : check_call_against_captures(request);
  CUresult code = refusal == CUDA_SUCCESS ? run_body(request, *current, body) : refusal;
  if (code == CUDA_SUCCESS) code = request.finish();
  return code == CUDA_SUCCESS ? code : note_error(request, code);
}

CUresult enter_unmodelled(void* state, Call& call) noexcept {
  auto& fake = *static_cast<GuardedSystem*>(state);
  return serve(fake, call, Needs::request, [](Request& request, Context*) {
    return request.unmodelled(std::string{info(request.call.entry).symbol});
  });
}

CUresult enter_too_new(void* /*state*/, Call& call) noexcept {
  call.clear_outputs();
  return CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER;
}

Bindings bind_all() {
  Bindings bindings;
  for (const auto bind_folder : {bind_context_families, bind_execution_families, bind_graphs_families,
                                 bind_memory_families, bind_modules_families, bind_textures_families}) {
    bind_folder(bindings);
  }
  // A per-thread form differs only in what the null stream means, which Request::stream settles.
  for (const EntryInfo& entry : all_entries()) {
    if (!entry.per_thread) continue;
    if (const auto plain = find_entry(entry.symbol.substr(0, entry.symbol.rfind('_')))) {
      bindings.functions[index_of(entry.entry)] = bindings.functions[index_of(*plain)];
    }
  }
  return bindings;
}

const Bindings& all_bindings() {
  static const Bindings bindings = bind_all();
  return bindings;
}

}  // namespace

CUresult serve(GuardedSystem& fake, Call& call, Needs needs, CUresult (*body)(Request&, Context*)) noexcept {
  CUresult code = CUDA_ERROR_UNKNOWN;
  try {
    code = admit_and_run(fake, call, needs, body);
  } catch (const std::bad_alloc&) {
    code = CUDA_ERROR_OUT_OF_MEMORY;
  } catch (...) {
    code = CUDA_ERROR_OPERATING_SYSTEM;
  }
  if (code == CUDA_SUCCESS) return code;
  // A module look-up meets the fault before it touches its outputs.
  if (!is_sticky(code) || info(call.entry).call_class != CallClass::module) call.clear_outputs();
  return code;
}

bool is_modelled(Entry entry) { return all_bindings().functions[index_of(entry)] != nullptr; }

void fill_slots(detail::Table& table, GuardedSystem& fake) {
  const auto& functions = all_bindings().functions;
  for (std::size_t index = 0; index < kEntryCount; ++index) {
    table.slots[index] = {functions[index] != nullptr ? functions[index] : enter_unmodelled, &fake};
  }
  if (fake.options.driver_version >= CUDA_VERSION) return;
  for (const EntryInfo& entry : all_entries()) {
    if (entry.since > fake.options.driver_version)
      table.slots[index_of(entry.entry)].function = enter_too_new;
  }
}

}  // namespace misfire::fake
