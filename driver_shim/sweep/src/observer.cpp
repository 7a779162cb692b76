#include <misfire/detail/entry_facts.h>
#include <misfire/detail/observer.h>
#include <misfire/layer.h>
#include <misfire/result_code.h>

#include <atomic>

namespace misfire::detail {
namespace {

std::uint32_t observed_thread() noexcept {
  static std::atomic<std::uint32_t> threads{0};
  thread_local const std::uint32_t number = ++threads;
  return number;
}

class Observer final : public Layer {
 public:
  Observer(Driver next, std::shared_ptr<RunSink> sink, std::uint64_t fatal_call_limit, Watch watch)
      : Layer{std::move(next)},
        sink_{std::move(sink)},
        fatal_call_limit_{fatal_call_limit},
        is_watching_{watch == Watch::all_calls} {}

  bool wants_runtime_calls() const override { return true; }

  CUresult handle(Call& call) override {
    if (call.outer != nullptr) return next().invoke(call);
    // Taken here, so that the layers below and the fake all name the same stack.
    std::chrono::nanoseconds began{};
    const bool is_watched = is_watching_.load(std::memory_order_relaxed);
    if (is_watched) {
      sink_->on_entry(observed_thread(), call.entry, capture_stack(call));
      began = std::chrono::steady_clock::now().time_since_epoch();
    }
    const CUresult result = next().invoke(call);
    if (is_watched) sink_->on_return(observed_thread());
    if (call.injected != CUDA_SUCCESS) is_watching_.store(true, std::memory_order_relaxed);
    if (is_watching_.load(std::memory_order_relaxed)) record(call, result, began);
    return result;
  }

 private:
  [[gnu::noinline]] void record(Call& call, CUresult result, std::chrono::nanoseconds began) {
    CallEvent event{.entry = call.entry,
                    .result = result,
                    .injected = call.injected,
                    .thread = observed_thread(),
                    .began = began};
    if (const auto stream = call.stream()) {
      event.has_stream = true;
      event.stream = reinterpret_cast<std::uintptr_t>(*stream);
    }
    if (const EntryFacts& facts = facts_of(call.entry);
        facts.role == ObjectRole::releases || (facts.role == ObjectRole::creates && result == CUDA_SUCCESS)) {
      event.object = call.bits(facts.object_parameter).value_or(0);
      event.bytes = call.bytes().value_or(0);
    }
    sink_->on_call(event, capture_stack(call));

    if (is_sticky(result)) {
      if (++fatal_calls_ % fatal_call_limit_ == 0) sink_->on_fatal_loop();
    } else if (result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_READY && info(call.entry).observes_work) {
      sink_->on_failed_wait(busy_objects());
    }
  }

  const std::shared_ptr<RunSink> sink_;
  const std::uint64_t fatal_call_limit_;
  std::atomic<bool> is_watching_;
  std::atomic<std::uint64_t> fatal_calls_{0};
};

}  // namespace

Driver observe(Driver next, std::shared_ptr<RunSink> sink, std::uint64_t fatal_call_limit, Watch watch) {
  return Layer::stack(std::make_shared<Observer>(std::move(next), std::move(sink), fatal_call_limit, watch));
}

}  // namespace misfire::detail
