// Kernels, copies, fills and host functions.
#include "steps/families.h"

namespace misfire::sequences {
namespace {

void do_nothing(void* /*data*/) {}
void ignore_callback(CUstream /*stream*/, CUresult /*status*/, void* /*data*/) {}

/// Most work meets in a buffer's first bytes. Some is misaligned, and some runs past the end.
Value choose_address(Session& session, const Buffer& buffer) {
  return buffer.handle.plus(session.choose({0U, 0U, 0U, 4U, 4U, 8U, 8U, 1U, kBufferBytes - 4}));
}

unsigned choose_length(Session& session) { return session.choose({4U, 4U, 8U, 8U, 16U, 16U, 3U, 0U}); }

/// A synchronous call names no stream, and uses the legacy one.
StreamArgument choose_stream_or_none(Session& session) {
  return session.choose(3) == 2 ? StreamArgument{{}, session.legacy_stream().stream}
                                : session.choose_stream();
}

bool is_named(const StreamArgument& on) { return !on.handle.text.empty(); }

struct Forms {
  Entry synchronous;
  Entry asynchronous;
};

bool queue_transfer(Session& session, Forms forms, const StreamArgument& on,
                    const std::array<Value, 3>& arguments, Access access) {
  const auto& [first, second, third] = arguments;
  const Reply reply = is_named(on) ? session.call(forms.asynchronous, {first, second, third, on.handle})
                                   : session.call(forms.synchronous, {first, second, third});
  if (!reply || on.stream == nullptr) return false;
  if (third.bits == 0) {
    // A driver may queue nothing for no bytes, and then the call orders nothing.
    session.ordering.queued(*on.stream->context);
    return false;
  }
  session.ordering.queued(*on.stream, access);
  return !on.is_capturing();
}

void fill(Session& session) {
  const StreamArgument on = choose_stream_or_none(session);
  Buffer* buffer = some_buffer_for(session, on);
  if (buffer == nullptr) return;
  const auto forms = session.choose<Forms>({{Entry::cuMemsetD8, Entry::cuMemsetD8Async},
                                            {Entry::cuMemsetD16, Entry::cuMemsetD16Async},
                                            {Entry::cuMemsetD32, Entry::cuMemsetD32Async}});
  queue_transfer(session, forms, on,
                 {choose_address(session, *buffer), 1 + session.choose(255), choose_length(session)},
                 {.written = buffer});
}

void fill_rows(Session& session) {
  const StreamArgument on = session.choose_stream();
  Buffer* buffer = some_buffer_for(session, on);
  if (buffer == nullptr) return;
  const Entry entry = session.choose({Entry::cuMemsetD2D8Async, Entry::cuMemsetD2D32Async});
  const Value address = buffer->handle.plus(session.choose({0U, 0U, 4U, 2U}));
  if (session.call(entry, {address, session.choose({8, 8, 12, 6, 2}), 1 + session.choose(255),
                           session.choose({2, 1, 3}), session.choose({2, 1, 3}), on.handle}) &&
      on.stream != nullptr) {
    session.ordering.queued(*on.stream, {.written = buffer});
  }
}

void copy_between_buffers(Session& session) {
  const StreamArgument on = choose_stream_or_none(session);
  Buffer* to = some_buffer_for(session, on);
  Buffer* from = some_buffer_for(session, on);
  if (to == nullptr || from == nullptr || to == from) return;
  const auto forms = session.choose<Forms>(
      {{Entry::cuMemcpyDtoD, Entry::cuMemcpyDtoDAsync}, {Entry::cuMemcpy, Entry::cuMemcpyAsync}});
  queue_transfer(session, forms, on,
                 {choose_address(session, *to), choose_address(session, *from), choose_length(session)},
                 {to, from});
}

void upload(Session& session) {
  const StreamArgument on = choose_stream_or_none(session);
  Buffer* buffer = some_buffer_for(session, on);
  if (buffer == nullptr) return;
  const std::uint64_t word = 0x0101010101010101U * (1 + session.choose(127));
  const Value source = session.declare("std::uint64_t", std::to_string(word), word);
  queue_transfer(session, {Entry::cuMemcpyHtoD, Entry::cuMemcpyHtoDAsync}, on,
                 {choose_address(session, *buffer), source, session.choose({8, 4, 0})}, {.written = buffer});
}

void download(Session& session) {
  const StreamArgument on = choose_stream_or_none(session);
  Buffer* buffer = some_buffer_for(session, on);
  if (buffer == nullptr) return;
  const Value word = session.declare("std::uint64_t", "", 0);
  if (!queue_transfer(session, {Entry::cuMemcpyDtoH, Entry::cuMemcpyDtoHAsync}, on,
                      {word, choose_address(session, *buffer), 8}, {.read = buffer})) {
    return;
  }
  if (is_named(on) && !session.call(Entry::cuStreamSynchronize, {on.handle})) return;
  session.ordering.waited_for(on.stream->follows);
  if (buffer->is_determined) session.observe(Session::contents(word));
}

void write_value(Session& session) {
  const StreamArgument on = session.choose_stream();
  Buffer* buffer = some_buffer_for(session, on);
  if (buffer == nullptr || buffer->kind == MemoryKind::managed) return;
  const Value address = buffer->handle.plus(session.choose({0U, 4U, 8U, 2U}));
  if (session.call(Entry::cuStreamWriteValue32_v2, {on.handle, address, 1 + session.choose(255), 0}) &&
      on.stream != nullptr) {
    session.ordering.queued(*on.stream, {.written = buffer});
  }
}

void launch_store(Session& session) {
  const StreamArgument on = session.choose_stream();
  Buffer* buffer = some_buffer_for(session, on);
  if (buffer == nullptr) return;
  const Value parameters = session.rarely() ? nullptr : store_parameters(session, *buffer);
  if (session.call(Entry::cuLaunchKernel,
                   {buffer->context->store, 1, 1, 1, 1, 1, 1, 0, on.handle, parameters, nullptr}) &&
      on.stream != nullptr) {
    session.ordering.queued(*on.stream, {.written = buffer});
  }
}

void launch_nothing(Session& session) {
  const StreamArgument on = session.choose_stream();
  const Value kernel = session.rarely() ? nullptr : session.choose_context().nothing;
  const unsigned blocks = session.rarely() ? 0 : 2;
  const unsigned threads = session.rarely() ? 2048 : 32;
  const unsigned shared = session.rarely() ? 64 * 1024 : 0;
  if (session.call(Entry::cuLaunchKernel,
                   {kernel, blocks, 1, 1, threads, 1, 1, shared, on.handle, nullptr, nullptr}) &&
      on.stream != nullptr) {
    session.ordering.queued(*on.stream);
  }
}

void launch_host_function(Session& session) {
  const StreamArgument on = session.choose_stream();
  const Value callback = Value::of(ignore_callback, "[](CUstream, CUresult, void*) {}");
  const bool is_null = session.rarely();
  const Reply reply = session.choose(3) != 2
                          ? session.call(Entry::cuLaunchHostFunc,
                                         {on.handle, is_null ? nullptr : idle_host_function(), nullptr})
                          : session.call(Entry::cuStreamAddCallback, {on.handle, is_null ? nullptr : callback,
                                                                      nullptr, session.rarely() ? 1 : 0});
  if (reply && on.stream != nullptr) session.ordering.queued(*on.stream);
}

}  // namespace

Value idle_host_function() { return Value::of(do_nothing, "[](void*) {}"); }

Value store_parameters(Session& session, const Buffer& buffer) {
  const Value address = buffer.handle.plus(4 * session.choose(4));
  const unsigned number = 1 + session.choose(255);
  const Value to = session.declare("CUdeviceptr", address.text, address.bits);
  const Value value = session.declare("unsigned", std::to_string(number), number);
  const Value both =
      session.declare("std::array<void*, 2>", to.text + ", " + value.text, std::array{to.bits, value.bits});
  return {both.bits, Session::contents(both).text + ".data()"};
}

Family work_steps() {
  static constexpr StepKind kKinds[] = {
      STEP_KIND(fill, 6),         STEP_KIND(fill_rows, 2),      STEP_KIND(copy_between_buffers, 6),
      STEP_KIND(upload, 3),       STEP_KIND(download, 8),       STEP_KIND(write_value, 2),
      STEP_KIND(launch_store, 6), STEP_KIND(launch_nothing, 3), STEP_KIND(launch_host_function, 2)};
  return kKinds;
}

}  // namespace misfire::sequences
