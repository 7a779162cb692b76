// Memory pools, and allocation in the order of a stream.
#include "steps/families.h"

namespace misfire::sequences {
namespace {

void create_pool(Session& session) {
  const CUmemPoolProps properties{.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                  .location = {CU_MEM_LOCATION_TYPE_DEVICE}};
  const Value address = session.declare(
      "CUmemPoolProps", ".allocType = CU_MEM_ALLOCATION_TYPE_PINNED, .location = " + device_location().text,
      properties);
  const Reply reply = session.call(Entry::cuMemPoolCreate, {output(), address});
  if (reply) session.add(session.pools, reply.outputs[0]);
}

/// Destroying a pool that has allocations is legal, but driver 580 can then corrupt the heap of the process.
void destroy_pool(Session& session) {
  Pool* pool = session.choose_alive(session.pools);
  if (pool == nullptr || pool->has_served) return;
  if (session.call(Entry::cuMemPoolDestroy, {pool->handle})) pool->is_alive = false;
}

void trim_pool(Session& session) {
  const Object* pool = session.choose_alive(session.pools);
  if (pool != nullptr) session.call(Entry::cuMemPoolTrimTo, {pool->handle, session.choose({0, 1 << 30})});
}

/// How much a pool has in use or in reserve depends on timing, so only its settings are asked for.
void configure_pool(Session& session) {
  const Object* pool = session.choose_alive(session.pools);
  if (pool == nullptr) return;
  const Value attribute = session.choose({NAMED(CU_MEMPOOL_ATTR_RELEASE_THRESHOLD),
                                          NAMED(CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC),
                                          NAMED(CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES), Value{0}});
  const std::uint64_t setting = session.choose(3);
  const Value data = session.declare("std::uint64_t", std::to_string(setting), setting);
  const Entry entry = session.choose({Entry::cuMemPoolGetAttribute, Entry::cuMemPoolSetAttribute});
  if (session.call(entry, {pool->handle, attribute, data})) session.observe(Session::contents(data));
}

void allocate_in_stream(Session& session) {
  const StreamArgument on = session.choose_stream();
  if (on.is_capturing()) return;
  const unsigned bytes = session.rarely() ? 0 : kBufferBytes;
  Pool* pool = session.choose(2) == 0 ? nullptr : session.choose_alive(session.pools);
  const Reply reply = pool == nullptr ? session.call(Entry::cuMemAllocAsync, {output(), bytes, on.handle})
                                      : session.call(Entry::cuMemAllocFromPoolAsync,
                                                     {output(), bytes, pool->handle, on.handle});
  if (!reply || reply.outputs[0].bits == 0 || on.stream == nullptr) return;
  if (pool != nullptr) pool->has_served = true;
  Buffer& buffer = session.add(session.buffers, reply.outputs[0]);
  buffer.kind = MemoryKind::pooled;
  buffer.context = on.stream->context;
  // The fill also gives the allocation a place among the work of other streams.
  buffer.is_determined =
      static_cast<bool>(session.call(Entry::cuMemsetD8Async, {buffer.handle, 0, bytes, on.handle}));
  session.ordering.queued(*on.stream, {.written = &buffer});
}

/// Nothing touches this memory, since a graph may lose the edges that would order it.
void capture_allocation(Session& session) {
  const StreamArgument on = choose_capturing_stream(session);
  if (!on.is_capturing()) return;
  const Reply reply = session.call(Entry::cuMemAllocAsync, {output(), kBufferBytes, on.handle});
  if (reply) session.call(Entry::cuMemFreeAsync, {reply.outputs[0], on.handle});
}

void free_in_stream(Session& session) {
  const StreamArgument on = session.choose_stream();
  Buffer* buffer = session.choose_alive(session.buffers);
  if (buffer == nullptr || buffer->is_in_graph || on.is_capturing()) return;
  if (on.stream != nullptr && !covers(session.ordering.before_next(*on.stream), buffer->users)) return;
  if (!session.call(Entry::cuMemFreeAsync, {buffer->handle, on.handle})) return;
  buffer->is_alive = false;
  if (on.stream != nullptr) session.ordering.queued(*on.stream->context);
}

}  // namespace

Family pool_steps() {
  static constexpr StepKind kKinds[] = {STEP_KIND(create_pool, 1),        STEP_KIND(destroy_pool, 1),
                                        STEP_KIND(trim_pool, 1),          STEP_KIND(configure_pool, 2),
                                        STEP_KIND(allocate_in_stream, 2), STEP_KIND(free_in_stream, 2),
                                        STEP_KIND(capture_allocation, 2)};
  return kKinds;
}

}  // namespace misfire::sequences
