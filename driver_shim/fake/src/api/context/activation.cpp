#include "api/context/activation.h"

namespace misfire::fake {

void activate(System& system, Context& context, unsigned flags) {
  context.legacy_stream = std::make_shared<Stream>();
  context.legacy_stream->context = context.handle;
  context.legacy_stream->is_legacy = true;
  context.flags = flags;
  context.limits = {};
  context.id = ++system.last_context_id;
  context.created = system.callers.current();
  context.is_active = true;
  ++system.active_contexts;
}

void deactivate(System& system, Lock& lock, Context& context) {
  // Other threads can queue more, or get here first, while a host call runs.
  do {
    system.scheduler.wait(lock, context.handle);
  } while (system.scheduler.has_work(context.handle));
  if (!context.is_active) return;

  context.ended = system.callers.current();
  const ReleasedObjects::EndingContext ending{system.released};

  const auto is_owned = [&](const auto& object) { return object.context == context.handle; };
  system.captures.end_all(context.handle);
  system.executables.erase_if(is_owned);
  system.streams.erase_if(is_owned);
  system.events.erase_if(is_owned);
  system.arrays.erase_if(is_owned);
  system.textures.release_all(context.handle);
  system.functions.erase_if(is_owned);
  system.modules.erase_if(is_owned);
  system.memory.release_all(context.handle);
  context.legacy_stream.reset();
  context.thread_streams.clear();
  context.event_stream.reset();
  context.is_active = false;
  --system.active_contexts;
}

}  // namespace misfire::fake
