#include "stream_registry.h"

#include <misfire/runtime/try.h>

namespace misfire::detail {

Result<StreamRegistry::Reservation> StreamRegistry::reserve() const {
  auto timeline = MISFIRE_TRY(try_make_shared<Timeline>(memory_));
  Streams one{memory_};
  MISFIRE_TRY(try_allocating([&] { one.try_emplace(nullptr, Registered{std::move(timeline)}); }));
  return one.extract(one.begin());
}

std::shared_ptr<Timeline> StreamRegistry::join(Reservation reserved, CUstream handle, bool is_ours) noexcept {
  Timeline& fresh = *reserved.mapped().timeline;
  reserved.key() = fresh.handle = handle;
  fresh.is_ours = is_ours;
  const MutexLock lock{mutex_};
  if (is_ours) streams_.erase(handle);
  Registered& entry = streams_.insert(std::move(reserved)).position->second;
  ++entry.users;
  return entry.timeline;
}

void StreamRegistry::leave(Timeline& stream, bool will_destroy) noexcept {
  MutexLock lock{mutex_};
  const auto found = streams_.find(stream.handle);
  if (found != streams_.end() && found->second.timeline.get() == &stream) {
    if (--found->second.users != 0 && !will_destroy) return;
    streams_.erase(found);
  }
  lock.unlock();
  close_timeline(stream, events_);
}

void close_timeline(Timeline& stream, EventCache& events) noexcept {
  const MutexLock lock{stream.query_mutex};
  stream.is_open = false;
  if (CUevent event = std::exchange(stream.marker, {}).event) events.give_back(event, Timing::off);
}

}  // namespace misfire::detail
