#include <misfire/detail/mutex.h>
#include <misfire/fake_driver.h>
#include <misfire/layer.h>
#include <misfire/testing/mock_driver.h>

#include <map>

namespace misfire {

class detail::MockLayer final : public Layer {
 public:
  using Layer::Layer;
  using Entries = std::map<Entry, std::shared_ptr<MockedEntry>>;

  bool wants_runtime_calls() const override { return true; }

  CUresult handle(Call& call) override {
    const auto mocked = with_entries([&](Entries& entries) {
      const auto found = entries.find(call.entry);
      return found == entries.end() ? nullptr : found->second;
    });
    const std::optional<CUresult> code = mocked ? mocked->answer(call).code() : std::nullopt;
    return code ? *code : next().invoke(call);
  }

  template <class Step>
  std::invoke_result_t<Step, Entries&> with_entries(Step step) {
    const MutexLock lock{mutex_};
    return step(entries_);
  }

 private:
  Mutex mutex_;
  Entries entries_ MISFIRE_GUARDED_BY(mutex_);
};

MockDriver::MockDriver() : MockDriver{FakeDriver{}.driver()} {}

MockDriver::MockDriver(Driver next)
    : layer_{std::make_shared<detail::MockLayer>(std::move(next))},
      driver_{Layer::stack(layer_)},
      redirection_{driver_} {}

// The entries go outside the lock, since their actions may own things that call the driver as they go.
MockDriver::~MockDriver() {
  layer_->with_entries([](auto& entries) { return std::exchange(entries, {}); });
}

detail::MockedEntry& MockDriver::find_or_add(Entry entry, std::shared_ptr<detail::MockedEntry> (*make)()) {
  return *layer_->with_entries([&](auto& entries) {
    auto& mocked = entries[entry];
    if (!mocked) mocked = make();
    return mocked;
  });
}

}  // namespace misfire
