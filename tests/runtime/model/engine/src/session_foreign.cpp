// What other code in the process does: it owns streams, queues work and waits, and the runtime sees none of
// it.
#include <algorithm>

#include "session.h"

namespace misfire::model {

// A call can fail here only because the device has a fault, which the runtime meets in its turn.
void Session::behind_its_back(const std::function<CUresult(const Driver&)>& calls) const {
  const Driver& raw = rig_.fake().driver();
  if (raw.cuCtxPushCurrent(contexts_.front().handle()) != CUDA_SUCCESS) return;
  (void)calls(raw);
  CUcontext popped = nullptr;
  (void)raw.cuCtxPopCurrent(&popped);
}

/// Adds a handle on the foreign stream, or on any stream that has one already.
void Session::borrow_stream(const Operation& operation) {
  CUstream handle =
      operation.variant % 2 == 0 ? foreign_stream_ : pick(streams_, operation.stream).real.handle();
  Result<Stream> real = Stream::borrow(pick(contexts_, operation.subject), handle);
  if (!expect(observe(real), handle == nullptr ? Outcome{} : gate_.recoverable(Step::look_up))) return;
  const auto same = std::find_if(streams_.begin(), streams_.end(),
                                 [&](const StreamPair& stream) { return stream.real.handle() == handle; });
  const StreamId id = same != streams_.end() ? same->id : gate_.add_stream();
  streams_.push_back({std::move(*real), id});
}

// The model is not told: the runtime has to cover this work without knowing of it.
void Session::foreign_work(const Operation& operation) {
  const BufferPair& buffer = pick(buffers_, operation.subject);
  const bool is_alive = buffer.loan.stream_handle == foreign_stream_ ||
                        std::any_of(streams_.begin(), streams_.end(), [&](const StreamPair& stream) {
                          return stream.id == buffer.loan.stream;
                        });
  if (!is_alive) return;
  behind_its_back([&](const Driver& raw) {
    return raw.cuMemsetD8Async(buffer.real.span().address(), 1, buffer.real.size(),
                               buffer.loan.stream_handle);
  });
}

void Session::foreign_wait(const Operation& operation) {
  behind_its_back([&](const Driver& raw) {
    if (operation.variant % 3 == 0) return raw.cuCtxSynchronize();
    return raw.cuStreamSynchronize(
        operation.variant % 3 == 1 ? foreign_stream_ : pick(streams_, operation.stream).real.handle());
  });
}

}  // namespace misfire::model
