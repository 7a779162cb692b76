#include "ordering.h"

#include <algorithm>

namespace misfire::sequences {

WorkSet Ordering::before_next(const Stream& stream) const {
  WorkSet work = stream.follows | over_;
  const Stream* legacy = stream.context->legacy;
  if (&stream != legacy) return stream.is_blocking ? work | legacy->follows : work;
  for (const Stream& other : streams_) {
    if (other.context == stream.context && other.is_blocking) work |= other.follows;
  }
  return work;
}

WorkSet Ordering::all_work_of(const Context& context) const {
  WorkSet work = context.own_work;
  for (const Stream& stream : streams_) {
    if (stream.context == &context) work |= stream.follows;
  }
  return work;
}

bool Ordering::is_capturing() const { return std::ranges::any_of(streams_, &Stream::is_capturing); }

void Ordering::queued(Stream& stream, Access access) {
  if (stream.is_capturing()) {
    added_node(access, &stream);
    return;
  }
  stream.follows = before_next(stream).set(next_work_);
  for (Buffer* buffer : {access.read, access.written}) {
    if (buffer == nullptr) continue;
    if (!covers(stream.follows, buffer->users)) raced_on(*buffer);
    buffer->users.set(next_work_);
    // A driver may have captured the work, though the sequence thinks not.
    buffer->is_in_graph |= buffer->kind != MemoryKind::pooled && is_capturing();
  }
  ++next_work_;
  if (access.read == nullptr || access.written == nullptr) return;
  access.written->is_determined &= access.read->is_determined && access.read != access.written;
  access.read->was_copied = true;
}

void Ordering::added_node(Access access, const Stream* capturing) {
  for (Buffer* buffer : {access.read, access.written}) {
    if (buffer == nullptr) continue;
    decltype(buffer->chain) chain;
    if (capturing != nullptr && access.read != access.written)
      chain.emplace(capturing, capturing->capture.get());
    buffer->chain = buffer->node_count == 0 || buffer->chain == chain ? chain : std::nullopt;
    buffer->is_in_graph = true;
    buffer->was_copied |= buffer == access.read;
    ++buffer->node_count;
  }
}

/// Any graph may have become a part of any other, so a launch counts as touching the buffers of them all.
void Ordering::launched_graph(Stream& stream) {
  bool is_determined = true;
  queued(stream);
  for (Buffer& buffer : buffers_) {
    if (buffer.node_count == 0) continue;
    if (!covers(stream.follows, buffer.users)) raced_on(buffer);
    buffer.users.set(next_work_ - 1);
    is_determined &= buffer.is_determined && (buffer.node_count == 1 || (buffer.chain && are_chains_intact_));
  }
  for (Buffer& buffer : buffers_) buffer.is_determined &= is_determined || buffer.node_count == 0;
}

/// An earlier copy from the buffer may be in the race too, and its bytes may have gone anywhere since.
void Ordering::raced_on(Buffer& buffer) {
  for (Buffer& other : buffers_) other.is_determined &= &other != &buffer && !buffer.was_copied;
}

}  // namespace misfire::sequences
