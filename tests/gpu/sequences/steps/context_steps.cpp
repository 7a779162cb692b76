// The stack of contexts, and calls on a whole context.
#include "steps/families.h"

namespace misfire::sequences {
namespace {

void observe_context(Session& session, const Value& found) {
  for (const Context& context : session.contexts) {
    session.observe({found.bits == context.handle.bits, found.text + " == " + context.handle.text});
  }
}

void push_context(Session& session) {
  Context& context = session.choose_context();
  if (session.rarely()) {
    session.call(Entry::cuCtxPushCurrent, {nullptr});
  } else if (session.call(Entry::cuCtxPushCurrent, {context.handle})) {
    session.stack.push_back(&context);
  }
}

void pop_context(Session& session) {
  if (session.stack.size() < 2 && session.choose(4) != 0) return;
  const Reply reply = session.call(Entry::cuCtxPopCurrent, {output()});
  if (!reply) return;
  observe_context(session, reply.outputs[0]);
  if (!session.stack.empty()) session.stack.pop_back();
}

void set_context(Session& session) {
  Context* context = session.rarely() ? nullptr : &session.choose_context();
  if (!session.call(Entry::cuCtxSetCurrent, {context != nullptr ? context->handle : nullptr})) return;
  if (!session.stack.empty()) session.stack.pop_back();
  if (context != nullptr) session.stack.push_back(context);
}

void get_context(Session& session) {
  const Reply reply = session.choose(2) == 0
                          ? session.call(Entry::cuCtxGetCurrent, {output()})
                          : session.call(Entry::cuStreamGetCtx, {session.choose_stream().handle, output()});
  if (reply) observe_context(session, reply.outputs[0]);
}

void inspect_context(Session& session) {
  const Entry entry =
      session.choose({Entry::cuCtxGetDevice, Entry::cuCtxGetFlags, Entry::cuCtxGetCacheConfig});
  if (entry != Entry::cuCtxGetFlags) {
    session.call(entry, {session.output_or_null()});
    return;
  }
  const Value address = session.rarely() ? nullptr : session.declare("unsigned", "", 0);
  if (!session.call(entry, {address})) return;
  // A driver sets this flag, which has no effect, in the course of some graphs. Later sequences inherit it.
  const Value flags = Session::contents(address);
  session.observe({flags.bits & ~unsigned{CU_CTX_LMEM_RESIZE_TO_MAX}, flags.text + " & ~0x10U"});
}

void get_priority_range(Session& session) {
  session.call(Entry::cuCtxGetStreamPriorityRange, {session.output_or_null(), session.output_or_null()});
}

void set_cache_preference(Session& session) { session.call(Entry::cuCtxSetCacheConfig, {session.choose(4)}); }

void wait_for_context(Session& session) {
  const bool is_named = session.choose(4) == 3;
  const Context* context = is_named ? &session.choose_context() : session.current();
  const Reply reply = is_named ? session.call(Entry::cuCtxSynchronize_v2, {context->handle})
                               : session.call(Entry::cuCtxSynchronize, {});
  if (reply && context != nullptr) session.ordering.waited_for(session.ordering.all_work_of(*context));
}

}  // namespace

Family context_steps() {
  static constexpr StepKind kKinds[] = {STEP_KIND(push_context, 2),         STEP_KIND(pop_context, 2),
                                        STEP_KIND(set_context, 3),          STEP_KIND(get_context, 1),
                                        STEP_KIND(inspect_context, 1),      STEP_KIND(get_priority_range, 1),
                                        STEP_KIND(set_cache_preference, 1), STEP_KIND(wait_for_context, 3)};
  return kKinds;
}

}  // namespace misfire::sequences
