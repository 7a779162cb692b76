// The operations on streams, events, stages and modules.
#include <algorithm>

#include "session.h"

namespace misfire::model {

Status Session::launch(const Stream& stream, const PooledBuffer& buffer) const {
  return stream.launch(*kernel_, {}, buffer.span());
}

Outcome Session::predict_work(StreamId stream, const Loan& loan, Marks& work) {
  if (!loan.allows(stream)) return plain_failure(ErrorKind::invalid_argument);
  Outcome outcome = gate_.submit();
  if (loan.stream != stream) work.push_back(gate_.now(stream));
  return outcome;
}

/// Mostly a handle on the stream that the buffer was taken for, since any other stream refuses a bound one.
const Session::StreamPair& Session::stream_for(const BufferPair& buffer, unsigned choice) const {
  std::vector<const StreamPair*> handles;
  for (const StreamPair& stream : streams_) {
    if (stream.id == buffer.loan.stream) handles.push_back(&stream);
  }
  return !handles.empty() && choice < 208 ? *pick(handles, choice) : pick(streams_, choice);
}

void Session::work(const Operation& operation) {
  enum Kind : std::uint8_t { kLaunch, kFill, kCopy, kUpload, kDownload };
  constexpr std::array kKinds{kLaunch, kFill, kCopy, kLaunch, kUpload, kDownload};
  const Kind kind = pick(kKinds, operation.variant);
  BufferPair& buffer = pick(buffers_, operation.subject);
  const StreamPair& stream = stream_for(buffer, operation.stream);

  std::array<std::byte, 16> host{};
  const DeviceSpan head = buffer.real.span().subspan(0, host.size()).value();
  const Outcome actual = observe([&] {
    if (kind == kLaunch) return launch(stream.real, buffer.real);
    if (kind == kFill) return stream.real.fill(head, std::byte{1});
    if (kind == kCopy) return stream.real.copy(buffer.real.span().subspan(32, host.size()).value(), head);
    return kind == kUpload ? stream.real.upload(head, host) : stream.real.download(host, head);
  }());

  Outcome predicted;
  if (kind >= kUpload && buffer.loan.allows(stream.id)) predicted = gate_.recoverable(Step::look_up);
  if (!predicted) predicted = predict_work(stream.id, buffer.loan, buffer.work);
  if (!predicted && kind >= kUpload) predicted = gate_.await_stream(stream.id);
  expect(actual, predicted);
}

void Session::copy_pinned(const Operation& operation) {
  BufferPair& buffer = pick(buffers_, operation.subject);
  PinnedPair& pinned = pick(pinned_, operation.variant);
  const StreamPair& stream = stream_for(buffer, operation.stream);
  const Outcome actual = observe(pinned.real.size() <= buffer.real.size()
                                     ? stream.real.upload_async(buffer.real.span(), pinned.real)
                                     : stream.real.download_async(pinned.real, buffer.real.span()));
  const std::uint64_t before = gate_.now(stream.id).position;
  expect(actual, predict_work(stream.id, buffer.loan, buffer.work));
  if (const Mark after = gate_.now(stream.id); after.position != before) {
    std::erase_if(pinned.loan.awaited, [&](Mark mark) { return mark.stream == stream.id; });
    pinned.loan.awaited.push_back(after);
  }
}

void Session::stage(const Operation& operation) {
  BufferPair& buffer = pick(buffers_, operation.subject);
  const StreamPair& stream = stream_for(buffer, operation.stream);
  std::optional<ErrorPair> late_error;
  if (operation.variant >= 192) late_error = callers_error(operation.variant / 3U);
  bool has_run = false;
  const auto real_work = [&]() -> Status {
    has_run = true;
    const Status launched = launch(stream.real, buffer.real);
    return launched && late_error ? fail(late_error->real) : launched;
  };
  const auto model_work = [&] {
    const Outcome launched = predict_work(stream.id, buffer.loan, buffer.work);
    return !launched && late_error ? late_error->model : launched;
  };
  const auto work_if_run = [&] { return has_run ? EventModel::Work{model_work} : nullptr; };

  if (operation.variant % 3 == 2) {
    const Outcome actual = observe(submit_stage_without_waiting(contexts_.back(), real_work));
    expect(actual, event_model_.submit_stage(work_if_run()));
    return;
  }
  const Timing timing = operation.variant % 3 == 0 ? Timing::on : Timing::off;
  const auto real = run_stage(stream.real, real_work, {timing});
  if (expect(observe(real), event_model_.run_stage(stream.id, timing, work_if_run()))) {
    agree("whether the stage has a time", real->count() > 0, timing == Timing::on);
  }
}

void Session::create_stream(const Operation& operation) {
  const Context& context = pick(contexts_, operation.subject);
  Result<Stream> real =
      operation.variant % 2 == 0 ? Stream::create(context) : Stream::create_with_priority(context, -1);
  if (expect(observe(real), gate_.stateful(Step::create_stream))) {
    streams_.push_back({std::move(*real), gate_.add_stream(), true});
  }
}

void Session::drop_stream(const Operation& operation) {
  std::optional dropped =
      extract(streams_, 1 + operation.stream % static_cast<unsigned>(streams_.size() - 1));
  const StreamId id = dropped->id;
  const bool is_own = dropped->is_own;
  const auto is_on_it = [id](const StreamPair& stream) { return stream.id == id; };
  // A stream must outlive the handles that borrowed it.
  if (is_own) std::erase_if(streams_, is_on_it);
  dropped.reset();
  if (std::none_of(streams_.begin(), streams_.end(), is_on_it)) query_model_.close(id);
  if (!is_own) return;

  const bool was_poisoned = gate_.cause().has_value();
  const Outcome destroyed = gate_.stateful(Step::destroy_stream);
  if (destroyed) ++gate_.quarantine.handles;
  if (!was_poisoned) gate_.report(destroyed);
}

void Session::wait_for_stream(const Operation& operation) {
  const StreamPair& stream = pick(streams_, operation.stream);
  if (operation.variant % 2 == 0) {
    const Outcome actual = observe(stream.real.synchronize());
    expect(actual, gate_.await_stream(stream.id));
  } else if (const Result<bool> idle = stream.real.is_idle();
             expect(observe(idle), gate_.await_stream(stream.id, Step::query_stream))) {
    agree("is_idle", *idle, gate_.was_ready());
  }
}

void Session::create_event(const Operation& operation) {
  const EventState state{operation.variant % 2 == 0 ? Timing::off : Timing::on};
  Result<Event> real = Event::create(pick(contexts_, operation.subject), state.timing);
  if (expect(observe(real), event_model_.create(state))) events_.push_back({std::move(*real), state});
}

void Session::record(const Operation& operation) {
  EventPair& event = pick(events_, operation.subject);
  const StreamPair& stream = pick(streams_, operation.stream);
  const Outcome actual = observe(stream.real.record(event.real));
  expect(actual, event_model_.record(event.state, stream.id));
}

void Session::use_event(const Operation& operation) {
  enum Use : std::uint8_t { kDrop, kWait, kQuery, kFollow };
  const auto use = static_cast<Use>(operation.variant % 4);
  const EventPair& event = pick(events_, operation.subject);
  if (use == kDrop) {
    event_model_.drop(extract(events_, operation.subject).state);
  } else if (use == kWait) {
    const Outcome actual = observe(event.real.synchronize());
    expect(actual, event_model_.await(event.state, Step::wait_event));
  } else if (use == kFollow) {
    const StreamPair& stream = pick(streams_, operation.stream);
    const Outcome actual = observe(stream.real.follow(event.real));
    expect(actual, event_model_.follow(event.state, stream.id));
  } else if (const Result<bool> complete = event.real.is_complete();
             expect(observe(complete), event_model_.await(event.state, Step::query_event))) {
    agree("is_complete", *complete, gate_.was_ready());
  }
}

void Session::load_module(const Operation& operation) {
  const std::size_t image = operation.variant % loaded_images_.size();
  Result<Module> real = Module::load(contexts_.front(), std::string{kKernelPtx} + std::string(image, '\n'));
  Outcome predicted = gate_.refusal();
  if (!predicted && !loaded_images_[image]) {
    predicted = gate_.attempt(Step::load);
    if (predicted && gate_.answer()) {
      predicted = gate_.recover(*predicted, setup_.strict || gate_.answer()->code != CUDA_ERROR_INVALID_PTX);
    }
  }
  if (!expect(observe(real), predicted)) return;
  loaded_images_[image] = true;

  enum Use : std::uint8_t { kLookUp, kLookUpAbsent, kProbeAbsent, kUnload };
  const auto use = static_cast<Use>(operation.subject % 4);
  if (use == kUnload) {
    const Outcome actual = observe(std::move(*real).unload());
    expect(actual, predict_unload(image));
  } else if (use == kProbeAbsent) {
    const Outcome actual = observe(real->find_kernel("absent"));
    predicted = gate_.attempt(Step::look_up);
    if (gate_.answer()) {
      predicted = gate_.answer()->code == CUDA_ERROR_NOT_FOUND ? Outcome{} : gate_.recover(*predicted, false);
    }
    expect(actual, predicted);
  } else {
    const Outcome actual = observe(real->kernel(use == kLookUp ? kKernelName : "absent"));
    // The kernel, its one parameter, and the end of its parameters.
    for (int call = 0; call < 3 && !predicted; ++call) predicted = gate_.recoverable(Step::look_up);
    expect(actual, predicted);
  }
}

Outcome Session::predict_unload(std::size_t image) {
  // The session's own kernel is in the first.
  if (image == 0) return plain_failure(ErrorKind::invalid_argument);
  Outcome outcome = gate_.synchronize();
  if (!outcome) outcome = gate_.stateful(Step::unload);
  if (!outcome) loaded_images_[image] = false;
  return outcome;
}

}  // namespace misfire::model
