#include "api/context/activation.h"

#include "api/green_streams.h"

namespace misfire::fake {

void activate(System& system, Context& context, unsigned flags) {
  context.legacy_stream = std::make_shared<Stream>();
  adopt_stream(context, *context.legacy_stream, system.order);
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
  system.mipmapped_arrays.erase_if(is_owned);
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

Context& retain_primary_of(System& system, CUdevice ordinal) {
  Device& device = system.devices[static_cast<std::size_t>(ordinal)];
  if (!device.primary) {
    device.primary = system.contexts.create();
    device.primary->device = ordinal;
    device.primary->is_primary = true;
  }
  if (!device.primary->is_active) activate(system, *device.primary, device.primary_flags | CU_CTX_MAP_HOST);
  ++device.primary_users;
  return *device.primary;
}

void release_primary_of(System& system, Lock& lock, Device& device) {
  // Another thread may retain the context while its last work runs, so the count drops only afterwards.
  if (device.primary_users == 1) system.scheduler.wait(lock, device.primary->handle);
  if (device.primary_users > 0 && --device.primary_users == 0) {
    deactivate(system, lock, *device.primary);
    device.primary_flags = 0;
  }
}

}  // namespace misfire::fake
