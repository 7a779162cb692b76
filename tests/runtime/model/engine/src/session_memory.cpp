// The operations on buffers and pools. An even variant ends a buffer by its destructor, which does not
// report that the context is poisoned.
#include <algorithm>

#include "session.h"

namespace misfire::model {
namespace {

/// They lie on both sides of the bounds on waste and of the small limits.
constexpr std::array<std::size_t, 7> kSizes{600, 600, 64, 576, 1200, 1201, 2400};

}  // namespace

void Session::take(const Operation& operation, const StreamPair* stream) {
  PoolPair& pool = pick(pools_, operation.subject);
  const std::size_t bytes = pick(kSizes, operation.variant);
  const bool zeroed = operation.variant >= 208;
  Result<PooledBuffer> real = [&] {
    if (stream == nullptr) return zeroed ? pool.real.take_zeroed(bytes) : pool.real.take(bytes);
    return zeroed ? pool.real.take_zeroed(bytes, stream->real) : pool.real.take(bytes, stream->real);
  }();

  Loan loan{{.bytes = bytes}};
  if (stream != nullptr) {
    loan.stream = stream->id;
    loan.is_bound = loan.is_exclusive = stream->is_own;
    loan.stream_handle = stream->real.handle();
  }
  Outcome predicted = pool.model.take(loan);
  if (!predicted && zeroed) {
    predicted = gate_.submit();
    if (!predicted && stream == nullptr) predicted = gate_.await_stream(kDefaultStream);
    if (predicted) gate_.report(pool.model.give_back(loan));
  }
  if (!expect(observe(real), predicted)) return;
  agree("the buffer's address", real->span().address(), loan.block.address);
  agree("the buffer's size", real->size(), bytes);
  buffers_.push_back({std::move(*real), &pool, std::move(loan)});
}

void Session::take_pinned(const Operation& operation) {
  Loan loan{{.bytes = pick(kSizes, operation.variant)}};
  Result<PinnedBuffer> real = staging_->take(loan.block.bytes);
  if (!expect(observe(real), staging_model_->take(loan))) return;
  agree("the pinned address", reinterpret_cast<CUdeviceptr>(real->bytes().data()), loan.block.address);
  pinned_.push_back({std::move(*real), std::move(loan)});
}

void Session::return_buffer(const Operation& operation) {
  BufferPair buffer = extract(buffers_, operation.subject);
  PoolPair& pool = *buffer.pool;
  if (std::any_of(guards_.begin(), guards_.end(),
                  [&](const GuardPair& guard) { return guard.pool == &pool; })) {
    pool.guarded_work.insert(pool.guarded_work.end(), buffer.work.begin(), buffer.work.end());
  } else {
    wait_unless_complete(buffer.work);
  }
  if (operation.variant % 2 == 0) {
    destroy(buffer.real);
    gate_.report(pool.model.give_back(std::move(buffer.loan)));
  } else {
    const Outcome actual = observe(std::move(buffer.real).recycle());
    const Outcome refused = gate_.refusal();
    expect(actual, then_release(refused, pool.model.give_back(std::move(buffer.loan))));
  }
}

void Session::return_pinned(const Operation& operation) {
  PinnedPair pinned = extract(pinned_, operation.subject);
  if (operation.variant % 2 == 0) {
    destroy(pinned.real);
    gate_.report(staging_model_->give_back(std::move(pinned.loan)));
  } else {
    const Outcome actual = observe(std::move(pinned.real).recycle());
    const Outcome refused = gate_.refusal();
    expect(actual, then_release(refused, staging_model_->give_back(std::move(pinned.loan))));
  }
}

void Session::hand_over(const Operation& operation) {
  BufferPair& buffer = pick(buffers_, operation.subject);
  const StreamPair& from = stream_for(buffer, operation.stream);
  const StreamPair& to = pick(streams_, operation.variant);
  if (std::any_of(buffer.work.begin(), buffer.work.end(),
                  [&](Mark mark) { return mark.stream != from.id; })) {
    wait_unless_complete(buffer.work);
  }
  const Outcome actual = observe(buffer.real.hand_over(from.real, to.real));

  const auto predict = [&]() -> Outcome {
    if (buffer.loan.stream.value_or(from.id) != from.id) return plain_failure(ErrorKind::invalid_argument);
    EventState handed;
    if (Outcome failed = event_model_.create(handed)) return failed;
    Outcome outcome = event_model_.record(handed, from.id);
    if (!outcome) outcome = event_model_.follow(handed, to.id);
    event_model_.drop(handed);
    return outcome;
  };
  if (!expect(actual, predict())) return;
  buffer.loan.stream = to.id;
  buffer.loan.is_bound = to.is_own;
  buffer.loan.is_exclusive |= to.is_own;
  buffer.loan.stream_handle = to.real.handle();
  // It is now the runtime's to cover.
  buffer.work.clear();
}

void Session::trim(const Operation& operation) {
  const std::size_t index = operation.subject % pool_models_.size();
  const Outcome actual = observe(index < pools_.size() ? pools_[index].real.trim() : staging_->trim());
  expect(actual, pool_models_[index].trim());
}

void Session::allocate(const Operation& operation) {
  Block block{.bytes = pick(kSizes, operation.variant)};
  Result<DeviceBuffer> real = DeviceBuffer::allocate(pick(contexts_, operation.subject), block.bytes);
  if (expect(observe(real), heap_.allocate(block))) allocations_.push_back({std::move(*real), block});
}

void Session::free(const Operation& operation) {
  AllocationPair allocation = extract(allocations_, operation.subject);
  if (operation.variant % 2 == 0) {
    destroy(allocation.real);
    gate_.report(heap_.free(allocation.block));
  } else {
    const Outcome actual = observe(std::move(allocation.real).free());
    const Outcome refused = gate_.refusal();
    expect(actual, then_release(refused, heap_.free(allocation.block)));
  }
}

}  // namespace misfire::model
