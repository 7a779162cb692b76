#include <misfire/detail/mutex.h>
#include <misfire/trace.h>

#include <algorithm>

namespace misfire {

struct TraceLog::Records {
  void add(const TraceRecord& record) {
    const detail::MutexLock lock{mutex};
    list.insert(std::ranges::upper_bound(list, record.sequence, {}, &TraceRecord::sequence), record);
  }

  detail::Mutex mutex;
  std::vector<TraceRecord> list MISFIRE_GUARDED_BY(mutex);
};

TraceLog::TraceLog(Driver next)
    : records_{std::make_shared<Records>()},
      driver_{trace(std::move(next),
                    [records = records_](const TraceRecord& record) { records->add(record); })} {}

std::vector<TraceRecord> TraceLog::records() const {
  const detail::MutexLock lock{records_->mutex};
  return records_->list;
}

void TraceLog::clear() {
  const detail::MutexLock lock{records_->mutex};
  records_->list.clear();
}

}  // namespace misfire
