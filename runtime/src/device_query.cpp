#include "device_query.h"

#include <misfire/runtime/try.h>

#include <algorithm>

#include "access.h"

namespace misfire::detail {
namespace {

/// One look at a stream, or at the whole context.
class Query {
 public:
  Query(const Context& context, Timeline& timeline, Marker& marker) noexcept
      : binding_{binding_of(context)},
        progress_{binding_.core().progress},
        timeline_{timeline},
        marker_{marker} {}

  [[nodiscard]] Result<bool> ask(const Use& use) {
    if (progress_.is_complete(use)) return true;
    // While an earlier marker is pending, so is all that came after it.
    if (!MISFIRE_TRY(check_marker()) || progress_.is_complete(use)) return true;
    return &timeline_ == &progress_.whole_context ? ask_context() : ask_stream();
  }

 private:
  /// Whether no marker is pending any more.
  [[nodiscard]] Result<bool> check_marker() {
    if (!marker_.pending) return true;
    const auto query = [this](const Driver& driver) { return driver.cuEventQuery(marker_.event); };
    if (!MISFIRE_TRY(binding_.poll(Entry::cuEventQuery, query))) return false;
    progress_.reach(timeline_, *std::exchange(marker_.pending, std::nullopt));
    return true;
  }

  [[nodiscard]] Result<bool> ask_stream() {
    // A query would invalidate a capture.
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    const bool has_answered = MISFIRE_TRY(try_call(Entry::cuStreamIsCapturing, [&](const Driver& driver) {
      return driver.cuStreamIsCapturing(timeline_.handle, &capture);
    }));
    if (!has_answered || capture != CU_STREAM_CAPTURE_STATUS_NONE) return false;

    if (MISFIRE_TRY(binding_.is_idle(timeline_))) return true;
    return place_marker(Entry::cuEventRecord, [this](const Driver& driver) {
      return driver.cuEventRecord(marker_.event, timeline_.handle);
    });
  }

  // The driver has no query for a whole context.
  [[nodiscard]] Result<bool> ask_context() {
    const bool is_placed = MISFIRE_TRY(place_marker(Entry::cuCtxRecordEvent, [this](const Driver& driver) {
      return driver.cuCtxRecordEvent(binding_.core().handle(), marker_.event);
    }));
    MISFIRE_TRY(check_marker());
    return is_placed;
  }

  [[nodiscard]] Result<bool> place_marker(Entry entry, FunctionRef<CUresult(const Driver&)> record) {
    if (marker_.event == nullptr) marker_.event = MISFIRE_TRY(take_event(binding_, Timing::off));
    Checkpoint checkpoint = progress_.checkpoint(timeline_);
    if (!MISFIRE_TRY(try_call(entry, record))) return false;
    marker_.pending = std::move(checkpoint);
    return true;
  }

  /// Gives false for a call that the driver declines, as opposed to one that goes wrong.
  [[nodiscard]] Result<bool> try_call(Entry entry, FunctionRef<CUresult(const Driver&)> call) const {
    bool is_declined = false;
    MISFIRE_TRY(binding_.run(Operation::submission, entry, [&](const Driver& driver) {
      const CUresult code = call(driver);
      is_declined = code == CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER ||
                    code == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT ||
                    code == CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
      return is_declined ? CUDA_SUCCESS : code;
    }));
    return !is_declined;
  }

  const ContextBinding& binding_;
  Progress& progress_;
  Timeline& timeline_;
  Marker& marker_;
};

}  // namespace

Result<bool> query_device(const Context& context, const Use& use) {
  if (Timeline* const stream = use.stream.get()) {
    const MutexLock lock{stream->query_mutex};
    if (stream->is_open) return Query{context, *stream, stream->marker}.ask(use);
  }
  Timeline& whole = core_of(context).progress.whole_context;
  const MutexLock lock{whole.query_mutex};
  return Query{context, whole, whole.marker}.ask(use);
}

void QueryList::add(const Use& use) {
  const std::shared_ptr<Timeline> stream = use.stream && use.stream->is_open ? use.stream : nullptr;
  const auto known = std::ranges::find(uses_, stream, &Use::stream);
  if (known == uses_.end()) {
    uses_.push_back({stream, use.until});
  } else {
    known->until = std::max(known->until, use.until);
  }
}

Status QueryList::ask(const Context& context) const {
  for (const Use& use : uses_) MISFIRE_TRY(query_device(context, use));
  return {};
}

}  // namespace misfire::detail
