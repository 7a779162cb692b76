#include <misfire/detail/mutex.h>
#include <misfire/layer.h>
#include <misfire/testing/parking.h>

#include <atomic>
#include <condition_variable>
#include <stdexcept>
#include <vector>

namespace misfire {

struct detail::ParkingSpace {
  void hold_this_thread() {
    detail::MutexLock lock{mutex};
    has_arrived = true;
    changed.notify_all();
    while (!is_resumed) changed.wait(lock);
  }

  std::string_view call;
  ParkAt at{};
  std::uint64_t calls_to_go = 0;  ///< guarded by the lot

  detail::Mutex mutex;
  std::condition_variable changed;
  bool has_arrived MISFIRE_GUARDED_BY(mutex) = false;
  bool is_resumed MISFIRE_GUARDED_BY(mutex) = false;
};

class detail::ParkingLot final : public Layer {
 public:
  using Layer::Layer;
  using Spaces = std::vector<std::shared_ptr<ParkingSpace>>;

  void add(std::shared_ptr<ParkingSpace> space) {
    const detail::MutexLock lock{mutex_};
    vacant_.push_back(std::move(space));
  }

  CUresult handle(Call& call) override {
    const Spaces mine = claim(info(call.entry).name);
    stop(mine, ParkAt::entry);
    const CUresult result = next().invoke(call);
    stop(mine, ParkAt::exit);
    return result;
  }

 private:
  Spaces claim(std::string_view call) {
    Spaces mine;
    const detail::MutexLock lock{mutex_};
    for (const auto& space : vacant_) {
      if (space->call == call && --space->calls_to_go == 0) mine.push_back(space);
    }
    std::erase_if(vacant_, [](const auto& space) { return space->calls_to_go == 0; });
    return mine;
  }

  static void stop(const Spaces& spaces, ParkAt at) {
    for (const auto& space : spaces) {
      if (space->at == at) space->hold_this_thread();
    }
  }

  detail::Mutex mutex_;
  Spaces vacant_ MISFIRE_GUARDED_BY(mutex_);
};

void ParkedCall::wait() const {
  detail::MutexLock lock{space_->mutex};
  if (!space_->changed.wait_for(lock, std::chrono::minutes{1},
                                [this]() MISFIRE_REQUIRES(space_->mutex) { return space_->has_arrived; })) {
    throw std::runtime_error{"no thread came to be parked in " + std::string{space_->call}};
  }
}

bool ParkedCall::has_arrived() const {
  const detail::MutexLock lock{space_->mutex};
  return space_->has_arrived;
}

void ParkedCall::resume() const noexcept {
  if (!space_) return;
  const detail::MutexLock lock{space_->mutex};
  space_->is_resumed = true;
  space_->changed.notify_all();
}

Parking::Parking(Driver next)
    : lot_{std::make_shared<detail::ParkingLot>(std::move(next))}, driver_{Layer::stack(lot_)} {}

ParkedCall Parking::park(Entry entry, ParkAt at, std::uint64_t nth) const {
  if (nth == 0) throw std::invalid_argument{"calls are counted from 1"};
  auto space = std::make_shared<detail::ParkingSpace>();
  space->call = info(entry).name;
  space->at = at;
  space->calls_to_go = nth;
  lot_->add(space);
  return ParkedCall{std::move(space)};
}

}  // namespace misfire
