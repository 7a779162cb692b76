// Opening, dispatching, comparing and closing.
#include "session.h"

#include <algorithm>
#include <sstream>

namespace misfire::model {
namespace {

/// No fault is armed while a session opens.
template <class T>
T opened(Result<T> result) {
  if (!result) throw std::runtime_error{"cannot open a session: " + result.error().message()};
  return std::move(*result);
}

void agree_on_stats(const PoolStats& actual, const PoolStats& predicted) {
  agree("hits", actual.hits, predicted.hits);
  agree("misses", actual.misses, predicted.misses);
  agree("holds", actual.holds, predicted.holds);
  agree("deferred buffers", actual.deferred_buffers, predicted.deferred_buffers);
  agree("deferred bytes", actual.deferred_bytes, predicted.deferred_bytes);
  agree("abandoned holds", actual.abandoned_holds, predicted.abandoned_holds);
  agree("evictions", actual.evictions, predicted.evictions);
  agree("retained buffers", actual.retained_buffers, predicted.retained_buffers);
  agree("retained bytes", actual.retained_bytes, predicted.retained_bytes);
  agree("high water", actual.high_water_bytes, predicted.high_water_bytes);
}

void agree_on_quarantine(const QuarantineTotals& actual, const QuarantineTotals& predicted) {
  agree("quarantined buffers", actual.buffers, predicted.buffers);
  agree("quarantined bytes", actual.bytes, predicted.bytes);
  agree("quarantined handles", actual.handles, predicted.handles);
  agree("quarantined holds", actual.holds, predicted.holds);
}

/// The manual says what a lack of host memory does to these.
bool copes_with_no_host_memory(Action action) {
  using enum Action;
  return action == return_buffer || action == return_pinned || action == hold || action == end_guard ||
         action == submit || action == end_execution || action == create_event;
}

Verdict play(const Scenario& scenario, Tamper tamper, std::ostream* story) {
  Session session{scenario.setup, tamper, story};
  try {
    for (const Operation& operation : scenario.operations) session.perform(operation);
    session.close();
    return {std::nullopt, session.coverage};
  } catch (const Disagreement& disagreement) {
    session.tell_calls();
    return {disagreement.what(), session.coverage};
  }
}

}  // namespace

Verdict run(const Scenario& scenario, Tamper tamper) { return play(scenario, tamper, nullptr); }

std::string narrate(const Scenario& scenario) {
  std::ostringstream story;
  story << "context: " << scenario.setup << '\n';
  const Verdict verdict = play(scenario, nullptr, &story);
  story << verdict.disagreement.value_or("the runtime and the model agree") << '\n';
  return story.str();
}

Session::Session(const Setup& setup, Tamper tamper, std::ostream* story) : setup_{setup}, story_{story} {
  open(tamper);
  rig_.transcript.clear();
}

void Session::open(Tamper tamper) {
  const Driver driver = tamper != nullptr ? tamper(rig_.driver()) : rig_.driver();
  const ContextOptions options{
      .strict = setup_.strict,
      .on_destructor_error = [this](const Error& error) { sink_.push_back(observe(error)); },
      .host_memory = &rig_};
  const auto open_context =
      setup_.ownership == Setup::Ownership::owned ? Context::create : Context::borrow_primary;
  contexts_.push_back(opened(open_context(driver, options)));
  if (setup_.ownership == Setup::Ownership::borrowed_twice)
    contexts_.push_back(opened(open_context(driver, options)));
  kernel_ = opened(opened(Module::load(contexts_.front(), kKernelPtx)).kernel(kKernelName));

  PoolOptions general{.match = setup_.first_fit ? PoolMatch::first_fit : PoolMatch::best_fit};
  PoolOptions scratch = PoolOptions::scratch();
  PoolOptions staging = PoolOptions::staging();
  if (!setup_.default_limits) {
    general.max_idle_bytes = 3000;
    general.max_idle_buffers = 3;
    general.max_idle_sizes = 2;
    scratch.max_idle_bytes = 2500;
    scratch.max_buffer_bytes = 2000;
    staging.max_idle_buffers = 1;
  }
  for (const PoolOptions& kind : {general, scratch}) {
    Pool pool = opened(Pool::create(pick(contexts_, static_cast<unsigned>(pools_.size())), kind));
    pools_.push_back({std::move(pool), pool_models_.emplace_back(gate_, heap_, query_model_, kind)});
  }
  staging_ = opened(StagingPool::create(contexts_.front(), staging));
  staging_model_ = &pool_models_.emplace_back(gate_, heap_, query_model_, staging);
  streams_.push_back({Stream::default_of(contexts_.front()), kDefaultStream});
  streams_.push_back({opened(Stream::create(contexts_.back())), gate_.add_stream(), true});
  behind_its_back(
      [this](const Driver& raw) { return raw.cuStreamCreate(&foreign_stream_, CU_STREAM_NON_BLOCKING); });
}

void Session::perform(const Operation& operation) {
  if (story_ != nullptr) *story_ << "  " << operation << '\n';
  const bool was_poisoned = gate_.cause().has_value();
  rig_.arm(operation.faults, copes_with_no_host_memory(operation.action));
  if (dispatch(operation)) ++coverage.operations;
  if (was_poisoned) agree("calls after poisoning", rig_.transcript.exchanges().size(), 0);
  coverage.faults_fired += rig_.disarm();
  compare_state();
}

bool Session::dispatch(const Operation& operation) {
  const auto when = [&](bool possible, void (Session::*act)(const Operation&)) {
    if (possible) (this->*act)(operation);
    return possible;
  };
  switch (operation.action) {
    case Action::synchronize: synchronize(); break;
    case Action::take: take(operation, nullptr); break;
    case Action::take_for_stream: take(operation, &pick(streams_, operation.stream)); break;
    case Action::take_pinned: take_pinned(operation); break;
    case Action::return_buffer: return when(!buffers_.empty(), &Session::return_buffer);
    case Action::return_pinned: return when(!pinned_.empty(), &Session::return_pinned);
    case Action::trim: trim(operation); break;
    case Action::allocate: allocate(operation); break;
    case Action::free: return when(!allocations_.empty(), &Session::free);
    case Action::work: return when(!buffers_.empty(), &Session::work);
    case Action::copy_pinned: return when(!buffers_.empty() && !pinned_.empty(), &Session::copy_pinned);
    case Action::hold: hold(operation); break;
    case Action::end_guard: return when(!guards_.empty(), &Session::end_guard);
    case Action::submit: return when(!buffers_.empty(), &Session::submit);
    case Action::end_execution: return when(!executions_.empty(), &Session::end_execution);
    case Action::create_stream: create_stream(operation); break;
    case Action::drop_stream: return when(streams_.size() > 1, &Session::drop_stream);
    case Action::wait_for_stream: wait_for_stream(operation); break;
    case Action::create_event: create_event(operation); break;
    case Action::record: return when(!events_.empty(), &Session::record);
    case Action::use_event: return when(!events_.empty(), &Session::use_event);
    case Action::stage: return when(!buffers_.empty(), &Session::stage);
    case Action::load_module: load_module(operation); break;
    case Action::borrow_stream: borrow_stream(operation); break;
    case Action::foreign_work: return when(!buffers_.empty(), &Session::foreign_work);
    case Action::foreign_wait: foreign_wait(operation); break;
    case Action::hand_over: return when(!buffers_.empty(), &Session::hand_over);
  }
  return true;
}

bool Session::expect(const Outcome& actual, const Outcome& predicted) {
  rig_.transcript.expect_end();
  agree("the error", actual, predicted);
  if (!actual) return true;
  if (story_ != nullptr) *story_ << "      gives " << actual->shape << '\n';
  if (actual->kind == ErrorKind::completion_failed || actual->kind == ErrorKind::resource_release_failed) {
    ++coverage.compound_errors;
  }
  return false;
}

void Session::compare_state() {
  rig_.check_memory_safety();
  rig_.transcript.expect_end();
  for (std::size_t index = 0; index < std::max(sink_.size(), gate_.sink.size()); ++index) {
    const auto at = [&](const std::vector<Failure>& sink) {
      return index < sink.size() ? sink[index] : Outcome{};
    };
    agree("the sink's error", at(sink_), at(gate_.sink));
  }
  coverage.sink_errors += sink_.size();
  sink_.clear();
  gate_.sink.clear();

  for (const Context& context : contexts_) {
    const std::optional<Error> cause = context.poison_cause();
    agree("the cause of poisoning", cause ? observe(*cause) : Outcome{}, gate_.cause());
    agree("is_poisoned", context.is_poisoned(), gate_.cause().has_value());
    agree("idle events", context.event_cache_stats().idle, event_model_.idle());
    agree_on_quarantine(context.quarantine().totals(), gate_.quarantine);
  }
  for (const PoolPair& pool : pools_) agree_on_stats(pool.real.stats(), pool.model.stats());
  if (staging_) agree_on_stats(staging_->stats(), staging_model_->stats());
  for (const PinnedPair& pinned : pinned_) {
    agree("is_in_flight", pinned.real.is_in_flight(), !gate_.is_complete(pinned.loan.awaited));
  }
  tell_calls();
  rig_.transcript.clear();
}

void Session::tell_calls() const {
  if (story_ == nullptr) return;
  for (const Exchange& exchange : rig_.transcript.exchanges()) {
    if (exchange.step != Step::bind || exchange.code != CUDA_SUCCESS)
      *story_ << "      " << describe(exchange) << '\n';
  }
}

void Session::close() {
  if (story_ != nullptr) *story_ << "  (dropping what is left)\n";
  while (!buffers_.empty()) perform({Action::return_buffer});
  while (!executions_.empty()) perform({Action::end_execution});
  while (!pinned_.empty()) perform({Action::return_pinned});
  while (!allocations_.empty()) perform({Action::free});
  while (!guards_.empty()) perform({Action::end_guard});
  while (!events_.empty()) perform({Action::use_event});
  while (streams_.size() > 1) perform({Action::drop_stream});
  behind_its_back([this](const Driver& raw) { return raw.cuStreamDestroy(foreign_stream_); });
  coverage.markers_seen = query_model_.markers_seen();

  for (const PoolModel& pool : pool_models_) {
    coverage.hits += pool.stats().hits;
    coverage.evictions += pool.stats().evictions;
  }
  staging_.reset();
  staging_model_->destroy();
  compare_state();
  while (!pools_.empty()) {
    PoolModel& model = pools_.back().model;
    pools_.pop_back();
    model.destroy();
    compare_state();
  }
  coverage.quarantined_buffers = gate_.quarantine.buffers;
  coverage.poisoned_contexts = gate_.cause() ? 1 : 0;
  check_for_leaks();
  tear_down();
}

void Session::check_for_leaks() const {
  const std::vector<QuarantinedBuffer> kept = contexts_.front().quarantine().buffers();
  agree("buffers that were never freed", rig_.allocations().size(), gate_.quarantine.buffers);
  // The list may miss what arrived when the host had no memory, but it holds nothing that was freed.
  for (const QuarantinedBuffer& buffer : kept) {
    const auto copies = std::count(rig_.allocations().begin(), rig_.allocations().end(), buffer.address);
    agree("allocations at a quarantined address", static_cast<std::size_t>(copies), 1);
  }
}

void Session::tear_down() {
  const Quarantine quarantine = contexts_.front().quarantine();
  if (setup_.teardown_fails) rig_.fail_teardown();
  streams_.clear();
  kernel_.reset();
  contexts_.clear();

  const bool owned = setup_.ownership == Setup::Ownership::owned;
  const QuarantineTotals kept = quarantine.totals();
  agree("buffers kept after teardown", kept.buffers,
        owned && !setup_.teardown_fails ? 0 : gate_.quarantine.buffers);
  const FakeCounts left = rig_.fake().counts();
  const auto& calls = rig_.transcript.exchanges();
  const auto failed = static_cast<std::size_t>(std::count_if(
      calls.begin(), calls.end(), [](const Exchange& call) { return call.code != CUDA_SUCCESS; }));
  agree("whether teardown reported an error", !sink_.empty(), failed > 0);
  agree("contexts left", left.contexts, setup_.teardown_fails ? 1 : 0);
  if (!setup_.teardown_fails) {
    agree("objects left",
          left.allocations + left.pinned_allocations + left.streams + left.events + left.modules, 0);
  } else if (!owned && !gate_.cause() && failed == 1) {
    agree("objects left in the primary context", left.streams + left.events + left.modules,
          rig_.orphaned_modules());
  }
}

void Session::synchronize() {
  const Outcome actual = observe(contexts_.back().synchronize());
  expect(actual, gate_.synchronize());
}

void Session::wait_unless_complete(const Marks& work) {
  if (!gate_.cause() && !gate_.is_complete(work)) synchronize();
}

Session::ErrorPair Session::callers_error(unsigned choice) {
  const ErrorPair status{Error::kernel_status(kKernelName, 7), plain_failure(ErrorKind::kernel_status)};
  const ErrorPair call{Error::driver(Entry::cuInit, CUDA_ERROR_UNKNOWN),
                       driver_failure("cuInit", CUDA_ERROR_UNKNOWN)};
  if (choice % 3 < 2) return choice % 3 == 0 ? status : call;
  return {Error::completion_failed(status.real, call.real), completion_failure(status.model, call.model)};
}

}  // namespace misfire::model
