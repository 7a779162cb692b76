#include <misfire/detail/call_stack.h>
#include <misfire/detail/kernel_names.h>
#include <misfire/detail/mutex.h>
#include <misfire/layer.h>
#include <misfire/trace.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <unordered_map>

#include "structures.h"

namespace misfire {
namespace {

/// Unlike a thread's id, this is not reused when the thread ends.
std::uint64_t thread_serial() noexcept {
  static std::atomic<std::uint64_t> threads{0};
  thread_local const std::uint64_t serial = threads.fetch_add(1, std::memory_order_relaxed);
  return serial;
}

TraceArgument capture_argument(const Call& call, std::size_t index, const Parameter& parameter) {
  TraceArgument argument{call.bits(index)};
  if (parameter.kind == Parameter::Kind::pointer && parameter.role == Parameter::Role::input) {
    argument.fields = fields_of(parameter.type, reinterpret_cast<const void*>(argument.bits.value_or(0)));
  }
  if (parameter.kind == Parameter::Kind::record)
    argument.fields = fields_of(parameter.type, call.arguments[index]);
  if (parameter.kind != Parameter::Kind::text || argument.bits.value_or(0) == 0) return argument;
  const auto* text = reinterpret_cast<const char*>(*argument.bits);
  const std::size_t length = strnlen(text, TraceArgument::kMaxText + 1);
  argument.truncated = length > TraceArgument::kMaxText;
  argument.text.assign(text, std::min(length, TraceArgument::kMaxText));
  return argument;
}

enum class Direction { inputs, outputs };

void capture_arguments(const Call& call, Direction direction, TraceRecord& record) {
  const std::span<const Parameter> parameters = info(call.entry).parameters;
  record.arguments.resize(parameters.size());
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    const bool is_input = parameters[index].role == Parameter::Role::input;
    if (is_input == (direction == Direction::inputs)) {
      record.arguments[index] = capture_argument(call, index, parameters[index]);
    }
  }
}

class Tracer final : public Layer {
 public:
  Tracer(Driver next, std::function<void(const TraceRecord&)> sink)
      : Layer{std::move(next)}, sink_{std::move(sink)} {}

  bool wants_runtime_calls() const override { return true; }

  CUresult handle(Call& call) override {
    if (call.outer != nullptr) return pass_on(call);
    detail::capture_stack(call);
    TraceRecord record{.entry = call.entry,
                       .site = call.site,
                       .kernel = kernels_.name_in(call),
                       .bytes = call.bytes(),
                       .stream = call.stream()};
    capture_arguments(call, Direction::inputs, record);
    number(record);

    record.start = std::chrono::steady_clock::now();
    record.result = next().invoke(call);
    record.duration = std::chrono::steady_clock::now() - record.start;

    record.injected = call.injected;
    if (record.result == CUDA_SUCCESS) {
      capture_arguments(call, Direction::outputs, record);
      kernels_.learn(call);
    }
    sink_(record);
    return record.result;
  }

 private:
  /// A trace has the calls that the program made, and not those that the runtime library made for it.
  CUresult pass_on(Call& call) {
    const CUresult result = next().invoke(call);
    if (result == CUDA_SUCCESS) kernels_.learn(call);
    return result;
  }

  void number(TraceRecord& record) {
    const detail::MutexLock lock{mutex_};
    record.thread =
        threads_.try_emplace(thread_serial(), static_cast<unsigned>(threads_.size() + 1)).first->second;
    record.sequence = ++calls_;
  }

  const std::function<void(const TraceRecord&)> sink_;
  detail::KernelNames kernels_;

  detail::Mutex mutex_;
  std::uint64_t calls_ MISFIRE_GUARDED_BY(mutex_) = 0;
  std::unordered_map<std::uint64_t, unsigned> threads_ MISFIRE_GUARDED_BY(mutex_);
};

}  // namespace

Driver trace(Driver next, std::function<void(const TraceRecord&)> sink) {
  return Layer::stack(std::make_shared<Tracer>(std::move(next), std::move(sink)));
}

}  // namespace misfire
