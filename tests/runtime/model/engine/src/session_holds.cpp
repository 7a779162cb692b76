// The operations on guards and on queued executions.
#include <algorithm>
#include <utility>

#include "session.h"

namespace misfire::model {
namespace {

enum class GuardEnding : std::uint8_t {
  destructor,
  release,
  synchronize_and_release,
  synchronize_then_error,
  release_after_recoverable_error,
  synchronize_pool_context,
  abandon
};

enum class ExecutionEnding : std::uint8_t {
  destructor,
  finish,
  release_after_completion,
  keep_buffers,
  only_poll
};

}  // namespace

void Session::hold(const Operation& operation) {
  PoolPair& pool = pick(pools_, operation.subject);
  Result<ReuseGuard> real = pool.real.hold();
  HoldId id = 0;
  if (expect(observe(real), pool.model.hold(id))) guards_.push_back({std::move(*real), &pool, id});
}

void Session::end_guard(const Operation& operation) {
  GuardPair guard = extract(guards_, operation.subject);
  PoolModel& pool = guard.pool->model;
  Outcome actual;
  switch (static_cast<GuardEnding>(operation.variant % 7)) {
    case GuardEnding::destructor:
      destroy(guard.real);
      gate_.report(pool.synchronize_and_release(guard.hold));
      break;
    case GuardEnding::release:
      wait_unless_complete(guard.pool->guarded_work);
      actual = observe(std::move(guard.real).release());
      expect(actual, pool.release(guard.hold));
      break;
    case GuardEnding::synchronize_and_release:
      actual = observe(std::move(guard.real).synchronize_and_release());
      expect(actual, pool.synchronize_and_release(guard.hold));
      break;
    case GuardEnding::synchronize_then_error: {
      const ErrorPair error = callers_error(operation.stream);
      actual = observe(std::move(guard.real).synchronize_then_error(error.real));
      expect(actual, pool.synchronize_then_error(guard.hold, error.model));
      break;
    }
    case GuardEnding::release_after_recoverable_error: {
      wait_unless_complete(guard.pool->guarded_work);
      const ErrorPair error = callers_error(operation.stream);
      actual = observe(std::move(guard.real).release_after_recoverable_error(error.real));
      expect(actual, pool.release_after_recoverable_error(guard.hold, error.model));
      break;
    }
    case GuardEnding::synchronize_pool_context:
      actual = observe(guard.real.synchronize_pool_context());
      expect(actual, gate_.synchronize());
      guards_.push_back(std::move(guard));
      break;
    case GuardEnding::abandon:
      std::move(guard.real).abandon();
      pool.abandon(guard.hold);
      break;
  }
}

void Session::submit(const Operation& operation) {
  const bool by_event = operation.variant % 2 == 1;
  const std::size_t wanted = 1 + operation.variant / 2U % 2;
  std::optional<ErrorPair> late_error;
  if (operation.variant >= 216) late_error = callers_error(operation.variant);
  const StreamPair& stream = stream_for(pick(buffers_, operation.subject), operation.stream);

  ExecutionState state{pick(buffers_, operation.subject).pool};
  std::vector<PooledBuffer> buffers;
  std::vector<PoolPair*> owners;
  while (buffers.size() < wanted && !buffers_.empty()) {
    BufferPair buffer = extract(buffers_, operation.subject);
    // Whether or not it succeeds, a submit covers the earlier work on the streams that it answers for.
    if (by_event && std::any_of(buffer.work.begin(), buffer.work.end(),
                                [&](Mark mark) { return mark.stream != stream.id; })) {
      wait_unless_complete(buffer.work);
    }
    state.work.insert(state.work.end(), buffer.work.begin(), buffer.work.end());
    buffers.push_back(std::move(buffer.real));
    owners.push_back(buffer.pool);
    state.loans.push_back(std::move(buffer.loan));
  }

  const auto launch_all = [&](std::span<const PooledBuffer> given) -> Result<ExecutionCounters> {
    for (const PooledBuffer& buffer : given) {
      if (const Status launched = launch(stream.real, buffer); !launched) return fail(launched.error());
    }
    if (late_error) return fail(late_error->real);
    return ExecutionCounters{.kernel_dispatches = given.size()};
  };
  const Pool& pool = state.pool->real;
  Result<QueuedExecution> real =
      by_event ? QueuedExecution::submit(pool, stream.real, std::move(buffers), launch_all)
               : QueuedExecution::submit(pool, std::move(buffers), launch_all);

  if (by_event) state.done.emplace();
  Outcome predicted =
      owners.back() == state.pool ? predict_preparation(state) : plain_failure(ErrorKind::invalid_argument);
  if (predicted) {
    for (std::size_t index = 0; index < owners.size(); ++index) {
      const Loan unbound{.block = state.loans[index].block, .awaited = {gate_.unseen_work(kWholeContext)}};
      gate_.report(owners[index]->model.give_back(unbound));
    }
  } else {
    predicted = predict_submit(state, stream.id, late_error ? late_error->model : Outcome{});
    if (predicted) predicted = then_release(predicted, predict_returns(state));
  }
  if (expect(observe(real), predicted)) executions_.push_back({std::move(*real), std::move(state)});
}

Outcome Session::predict_preparation(ExecutionState& execution) {
  if (execution.done) {
    if (Outcome failed = event_model_.create(*execution.done)) return failed;
  }
  Outcome outcome = execution.pool->model.hold(execution.hold);
  if (outcome && execution.done) event_model_.drop(*execution.done);
  return outcome;
}

Outcome Session::predict_submit(ExecutionState& execution, StreamId stream, const Outcome& late_error) {
  PoolModel& pool = execution.pool->model;
  Outcome outcome;
  for (const Loan& loan : execution.loans) {
    if (!outcome) outcome = predict_work(stream, loan, execution.work);
  }
  if (!outcome) outcome = late_error;
  execution.submitted = gate_.unseen_work(kWholeContext);
  if (outcome) {
    outcome = pool.synchronize_then_error(execution.hold, *outcome);
  } else if (execution.done) {
    outcome = event_model_.record(*execution.done, stream);
    if (outcome) outcome = pool.release_after_recoverable_error(execution.hold, *outcome);
  }
  if (outcome && execution.done) event_model_.drop(*execution.done);
  return outcome;
}

void Session::poll_execution(ExecutionPair& execution) {
  ExecutionState& state = execution.state;
  const Result<bool> real = execution.real.is_complete();
  Outcome predicted = gate_.refusal();
  if (!predicted) {
    predicted =
        state.done ? event_model_.await(*state.done, Step::query_event) : query_model_.ask({state.submitted});
  }
  if (!expect(observe(real), predicted)) return;
  state.is_known_complete = state.done ? gate_.was_ready() : gate_.is_complete({state.submitted});
  agree("whether the execution is complete", *real, state.is_known_complete);
}

Outcome Session::predict_wait(const ExecutionState& execution) {
  if (execution.is_known_complete) return gate_.refusal();
  return execution.done ? event_model_.await(*execution.done, Step::wait_event) : gate_.synchronize();
}

Outcome Session::predict_end_of_hold(const ExecutionState& execution, const Outcome& wait) {
  PoolModel& pool = execution.pool->model;
  return wait ? pool.release_after_recoverable_error(execution.hold, *wait) : pool.release(execution.hold);
}

Outcome Session::predict_returns(ExecutionState& execution) {
  Outcome outcome;
  for (Loan& loan : execution.loans) {
    const Outcome returned = execution.pool->model.give_back(std::move(loan));
    if (!outcome) outcome = returned;
  }
  return outcome;
}

void Session::end_execution(const Operation& operation) {
  ExecutionPair execution = extract(executions_, operation.subject);
  ExecutionState& state = execution.state;
  const auto expect_counters = [&](const Result<ExecutionCounters>& real, const Outcome& predicted) {
    if (expect(observe(real), predicted)) agree("dispatches", real->kernel_dispatches, state.loans.size());
  };
  switch (static_cast<ExecutionEnding>(operation.variant % 5)) {
    case ExecutionEnding::destructor: {
      destroy(execution.real);
      const Outcome wait = predict_wait(state);
      const Outcome returned = predict_returns(state);
      gate_.report(then_release(predict_end_of_hold(state, wait), returned));
      break;
    }
    case ExecutionEnding::finish: {
      const Result<ExecutionCounters> real = std::move(execution.real).finish();
      const Outcome ended = predict_end_of_hold(state, predict_wait(state));
      expect_counters(real, then_release(ended, predict_returns(state)));
      break;
    }
    case ExecutionEnding::release_after_completion: {
      wait_unless_complete(state.work);
      const Result<ExecutionCounters> real = std::move(execution.real).release_after_completion();
      const Outcome returned = predict_returns(state);
      expect_counters(real, then_release(returned, predict_end_of_hold(state, {})));
      break;
    }
    case ExecutionEnding::keep_buffers: {
      Result<FinishedExecution> real = std::move(execution.real).finish_and_keep_buffers();
      Outcome predicted = predict_end_of_hold(state, predict_wait(state));
      if (predicted) predicted = then_release(predicted, predict_returns(state));
      if (!expect(observe(real), predicted)) break;
      agree("the buffers kept", real->buffers.size(), state.loans.size());
      for (std::size_t index = 0; index < state.loans.size(); ++index) {
        buffers_.push_back({std::move(real->buffers[index]), state.pool, std::move(state.loans[index])});
      }
      break;
    }
    case ExecutionEnding::only_poll:
      poll_execution(execution);
      executions_.push_back(std::move(execution));
      return;
  }
  if (state.done) event_model_.drop(*state.done);
}

}  // namespace misfire::model
