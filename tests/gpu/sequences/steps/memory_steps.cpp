// Device, pinned and managed memory.
#include "steps/families.h"

namespace misfire::sequences {
namespace {

Buffer* adopt_buffer(Session& session, const Reply& reply, MemoryKind kind) {
  if (!reply || reply.outputs.empty() || reply.outputs[0].bits == 0) return nullptr;
  Value address = reply.outputs[0];
  if (kind == MemoryKind::pinned) address.text = "reinterpret_cast<CUdeviceptr>(" + address.text + ")";
  Buffer& buffer = session.add(session.buffers, address);
  buffer.kind = kind;
  if (session.ordering.is_capturing() || !session.call(Entry::cuMemsetD8, {address, 0, kBufferBytes}))
    return &buffer;
  Stream& legacy = *buffer.context->legacy;
  buffer.is_determined = true;
  session.ordering.queued(legacy, {.written = &buffer});
  if (session.call(Entry::cuStreamSynchronize, {nullptr})) session.ordering.waited_for(legacy.follows);
  return &buffer;
}

unsigned choose_allocation_size(Session& session) { return session.rarely() ? 0 : kBufferBytes; }

void allocate_device(Session& session) {
  const Reply reply =
      session.call(Entry::cuMemAlloc, {session.output_or_null(), choose_allocation_size(session)});
  adopt_buffer(session, reply, MemoryKind::device);
}

void allocate_pinned(Session& session) {
  const unsigned bytes = choose_allocation_size(session);
  const Reply reply =
      session.choose(2) == 0
          ? session.call(Entry::cuMemAllocHost, {session.output_or_null(), bytes})
          : session.call(Entry::cuMemHostAlloc, {output(), bytes, session.choose({0, 2, 2, 8})});
  adopt_buffer(session, reply, MemoryKind::pinned);
}

void allocate_managed(Session& session) {
  const Reply reply = session.call(
      Entry::cuMemAllocManaged,
      {session.output_or_null(), choose_allocation_size(session), session.choose({1, 1, 1, 1, 0, 4})});
  adopt_buffer(session, reply, MemoryKind::managed);
}

void free_memory(Session& session) {
  Buffer* buffer = session.choose_alive(session.buffers);
  if (buffer == nullptr || buffer->is_in_graph || !session.ordering.is_over(buffer->users)) return;
  const bool as_host = (buffer->kind == MemoryKind::pinned) != session.rarely();
  const Value address =
      session.rarely() ? Value{0, "CUdeviceptr{}"} : buffer->handle.plus(session.rarely() ? 8 : 0);
  const Reply reply = as_host ? session.call(Entry::cuMemFreeHost, {address.as_pointer()})
                              : session.call(Entry::cuMemFree, {address});
  if (reply && address.bits != 0) buffer->is_alive = false;
}

/// Memory from a pool is not there until its stream has reached the allocation.
const Buffer* some_present_buffer(Session& session) {
  const Buffer* buffer = some_buffer(session);
  const bool may_be_absent =
      buffer != nullptr && buffer->kind == MemoryKind::pooled && !session.ordering.is_over(buffer->users);
  return may_be_absent ? nullptr : buffer;
}

void inspect_pointer(Session& session) {
  const Buffer* buffer = some_present_buffer(session);
  if (buffer == nullptr) return;
  const Value attribute =
      session.choose({NAMED(CU_POINTER_ATTRIBUTE_MEMORY_TYPE), NAMED(CU_POINTER_ATTRIBUTE_IS_MANAGED),
                      NAMED(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL), NAMED(CU_POINTER_ATTRIBUTE_RANGE_SIZE),
                      NAMED(CU_POINTER_ATTRIBUTE_MAPPED), NAMED(CU_POINTER_ATTRIBUTE_SYNC_MEMOPS)});
  const Value data = session.declare("std::uint64_t", "", 0);
  const Value address =
      session.rarely() ? Value{0} : buffer->handle.plus(session.choose({0U, 5U, kBufferBytes - 1}));
  if (session.call(Entry::cuPointerGetAttribute, {data, attribute, address}))
    session.observe(Session::contents(data));
}

void get_address_range(Session& session) {
  const Buffer* buffer = some_present_buffer(session);
  if (buffer == nullptr) return;
  const Reply reply = session.call(Entry::cuMemGetAddressRange,
                                   {output(), output(), buffer->handle.plus(session.choose({0U, 9U}))});
  if (!reply) return;
  const Value& base = reply.outputs[0];
  session.observe({base.bits == buffer->handle.bits, base.text + " == " + buffer->handle.text});
}

void inspect_pinned(Session& session) {
  const Buffer* buffer = some_present_buffer(session);
  if (buffer == nullptr) return;
  if (session.choose(2) == 0) {
    session.call(Entry::cuMemHostGetFlags, {session.output_or_null(), buffer->handle.as_pointer()});
  } else {
    session.call(Entry::cuMemHostGetDevicePointer,
                 {session.output_or_null(), buffer->handle.as_pointer(), session.rarely() ? 1 : 0});
  }
}

/// Advice holds for whole pages, which later sequences share, so this gives only advice that changes nothing.
void advise(Session& session) {
  const Buffer* buffer = some_present_buffer(session);
  if (buffer == nullptr || buffer->kind != MemoryKind::managed) return;
  const Value advice =
      session.choose({NAMED(CU_MEM_ADVISE_UNSET_READ_MOSTLY), NAMED(CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION),
                      NAMED(CU_MEM_ADVISE_UNSET_ACCESSED_BY), Value{0}});
  session.call(Entry::cuMemAdvise_v2,
               {buffer->handle, choose_allocation_size(session), advice, device_location()});
}

void prefetch(Session& session) {
  const StreamArgument on = session.choose_stream();
  Buffer* buffer = some_buffer_for(session, on);
  if (buffer == nullptr || buffer->kind != MemoryKind::managed) return;
  if (session.call(Entry::cuMemPrefetchAsync_v2,
                   {buffer->handle, kBufferBytes, device_location(), 0, on.handle}) &&
      on.stream != nullptr) {
    session.ordering.queued(*on.stream, {.read = buffer});
  }
}

void read_on_host(Session& session) {
  const Buffer* buffer = session.choose_alive(session.buffers);
  if (buffer == nullptr || !buffer->is_determined || !session.ordering.is_over(buffer->users)) return;
  if (buffer->kind != MemoryKind::pinned && buffer->kind != MemoryKind::managed) return;
  const Value address = buffer->handle.plus(8 * session.choose(2));
  session.observe(
      {*address.as<const std::uint64_t*>(), "*reinterpret_cast<std::uint64_t*>(" + address.text + ")"});
}

}  // namespace

Buffer* some_buffer(Session& session) {
  if (Buffer* buffer = session.choose_alive(session.buffers)) return buffer;
  if (session.ordering.is_capturing()) return nullptr;
  return adopt_buffer(session, session.call(Entry::cuMemAlloc, {output(), kBufferBytes}), MemoryKind::device);
}

Buffer* some_buffer_for(Session& session, const StreamArgument& on) {
  Buffer* buffer = some_buffer(session);
  if (buffer == nullptr || on.stream == nullptr) return buffer;
  // One context's kernels fault on the memory of another, and a driver may copy and fill with kernels.
  const Context* current = session.current();
  if (buffer->context != on.stream->context || (current != nullptr && current != buffer->context))
    return nullptr;
  if (buffer->kind != MemoryKind::pooled) return buffer;
  const bool is_present = covers(session.ordering.before_next(*on.stream), buffer->users);
  return is_present && !session.ordering.is_capturing() ? buffer : nullptr;
}

Value device_location() {
  return {CU_MEM_LOCATION_TYPE_DEVICE, "CUmemLocation{CU_MEM_LOCATION_TYPE_DEVICE}"};
}

Family memory_steps() {
  static constexpr StepKind kKinds[] = {STEP_KIND(allocate_device, 3),  STEP_KIND(allocate_pinned, 2),
                                        STEP_KIND(allocate_managed, 2), STEP_KIND(free_memory, 3),
                                        STEP_KIND(inspect_pointer, 2),  STEP_KIND(get_address_range, 1),
                                        STEP_KIND(inspect_pinned, 1),   STEP_KIND(read_on_host, 4),
                                        STEP_KIND(advise, 2),           STEP_KIND(prefetch, 2)};
  return kKinds;
}

}  // namespace misfire::sequences
