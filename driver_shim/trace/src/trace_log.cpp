#include <misfire/trace.h>

#include <algorithm>
#include <mutex>

namespace misfire {

struct TraceLog::Records {
  void add(const TraceRecord& record) {
    const std::scoped_lock lock{mutex};
    list.insert(std::ranges::upper_bound(list, record.sequence, {}, &TraceRecord::sequence), record);
  }

  std::mutex mutex;
  std::vector<TraceRecord> list;
};

TraceLog::TraceLog(Driver next)
    : records_{std::make_shared<Records>()},
      driver_{trace(std::move(next),
                    [records = records_](const TraceRecord& record) { records->add(record); })} {}

std::vector<TraceRecord> TraceLog::records() const {
  const std::scoped_lock lock{records_->mutex};
  return records_->list;
}

void TraceLog::clear() {
  const std::scoped_lock lock{records_->mutex};
  records_->list.clear();
}

}  // namespace misfire
