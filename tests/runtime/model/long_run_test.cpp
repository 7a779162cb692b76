// Generated pipelines with no fault, judged by the fake alone. No model takes part, so these properties hold
// whatever the runtime keeps track of.
#include <gtest/gtest.h>
#include <misfire/fake_driver.h>
#include <misfire/runtime.h>
#include <rapidcheck.h>
#include <rapidcheck/gtest.h>

#include <array>
#include <deque>

#include "support/results.h"

namespace misfire::test {
namespace {

constexpr std::size_t kFrames = 80;
constexpr std::size_t kIdleBuffers = 2;
constexpr std::size_t kMostSteps = 3;

enum class Handle : std::uint8_t { own, alias, default_stream, borrowed, borrowed_anew, created_anew };
enum class Work : std::uint8_t { typed, through_call, foreign, upload, upload_and_hand_over };
enum class Waiter : std::uint8_t { runtime, foreign };

struct Step {
  Handle handle;
  Work work;
  /// Whether each frame asks for a size that no earlier one did.
  bool grows;
};

struct Program {
  std::vector<Step> steps;
  Waiter waiter;
  /// How many frames may be unfinished when the next begins.
  std::size_t lag;
};

void showValue(const Program& program, std::ostream& out) {
  out << "waiter " << static_cast<int>(program.waiter) << ", lag " << program.lag;
  for (const Step& step : program.steps) {
    out << "; handle " << static_cast<int>(step.handle) << ", work " << static_cast<int>(step.work)
        << (step.grows ? ", growing" : "");
  }
}

template <class Value>
rc::Gen<Value> up_to(Value last) {
  return rc::gen::map(rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, static_cast<int>(last) + 1)),
                      [](int value) { return static_cast<Value>(value); });
}

rc::Gen<Program> programs() {
  const auto step =
      rc::gen::construct<Step>(up_to(Handle::created_anew), up_to(Work::upload_and_hand_over), up_to(true));
  const auto steps = rc::gen::mapcat(up_to(kMostSteps - 1), [step](std::size_t more) {
    return rc::gen::container<std::vector<Step>>(1 + more, step);
  });
  return rc::gen::construct<Program>(steps, up_to(Waiter::foreign), up_to(std::size_t{2}));
}

/// Every frame ends on one stream, which follows the frame's work, and the host waits only for that.
class LongRun {
 public:
  void run_frame(const Program& program, std::size_t frame) {
    for (const Step& step : program.steps) run_step(step, 64 + (step.grows ? 4 * frame : 0));
    unfinished_.push_back(must(Event::create(context_)));
    must(last_.record(unfinished_.back()));
    CUevent raw_event = raw_events_[frame % raw_events_.size()];
    succeed(raw_.cuEventRecord(raw_event, last_.handle()));
    if (unfinished_.size() <= program.lag) return;
    if (program.waiter == Waiter::runtime) {
      must(unfinished_.front().synchronize());
    } else {
      succeed(raw_.cuEventSynchronize(raw_events_[(frame - program.lag) % raw_events_.size()]));
    }
    unfinished_.pop_front();
  }

  [[nodiscard]] FakeCounts counts() const { return fake_.counts(); }

  [[nodiscard]] std::string first_finding() const {
    must(context_.synchronize());
    return fake_.findings().empty() ? "" : to_string(fake_.findings().front());
  }

 private:
  static void succeed(CUresult code) { RC_ASSERT(code == CUDA_SUCCESS); }

  [[nodiscard]] CUstream new_raw_stream() const {
    CUstream stream = nullptr;
    succeed(raw_.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    return stream;
  }
  [[nodiscard]] CUevent new_raw_event() const {
    CUevent event = nullptr;
    succeed(raw_.cuEventCreate(&event, 0));
    return event;
  }

  [[nodiscard]] Stream stream_for(Handle handle) const {
    switch (handle) {
      case Handle::own: return own_;
      case Handle::alias: return must(Stream::borrow(context_, own_.handle()));
      case Handle::default_stream: return Stream::default_of(context_);
      case Handle::borrowed: return borrowed_;
      case Handle::borrowed_anew: return must(Stream::borrow(context_, unkept_));
      case Handle::created_anew: break;
    }
    return must(Stream::create(context_));
  }

  void run_step(const Step& step, std::size_t bytes) {
    const Stream stream = stream_for(step.handle);
    PooledBuffer buffer = must(pool_.take(bytes, stream));
    const CUdeviceptr address = buffer.span().address();
    // A bound buffer may be in use on its own stream. The fake's search for races judges that case.
    if (step.handle != Handle::own) RC_ASSERT_FALSE(fake_.is_in_use(address, bytes));

    const auto fill = [&](const Driver& driver) {
      return driver.cuMemsetD8Async(address, 1, bytes, stream.handle());
    };
    if (step.work == Work::typed) {
      must(stream.fill(buffer.span(), std::byte{1}));
    } else if (step.work == Work::through_call) {
      must(context_.call(OperationClass::recoverable, Entry::cuMemsetD8Async, fill));
    } else if (step.work == Work::foreign) {
      succeed(fill(raw_));
    } else {
      PinnedBuffer pinned = must(staging_.take(bytes));
      RC_ASSERT_FALSE(fake_.is_in_use(reinterpret_cast<CUdeviceptr>(pinned.bytes().data()), bytes));
      must(stream.upload_async(buffer.span(), pinned));
    }

    if (step.work == Work::upload_and_hand_over) {
      must(buffer.hand_over(stream, last_));
      must(last_.fill(buffer.span(), std::byte{2}));
    } else {
      must(stream.record(link_));
      must(last_.follow(link_));
    }
  }

  const FakeDriver fake_;
  const Driver& raw_ = fake_.driver();
  const Context context_ = must(Context::create(raw_));
  const PoolOptions options_{.match = PoolMatch::exact_size, .max_idle_buffers = kIdleBuffers};
  const Pool pool_ = must(Pool::create(context_, options_));
  const StagingPool staging_ = must(StagingPool::create(context_, options_));
  const Stream own_ = must(Stream::create(context_));
  const Stream last_ = must(Stream::create(context_));
  const Stream borrowed_ = must(Stream::borrow(context_, new_raw_stream()));
  CUstream unkept_ = new_raw_stream();
  const std::array<CUevent, 3> raw_events_{new_raw_event(), new_raw_event(), new_raw_event()};
  Event link_ = must(Event::create(context_));
  std::deque<Event> unfinished_;
};

RC_GTEST_PROP(LongCorrectRun, ReusesNothingThatIsInUseAndStaysBounded, ()) {
  const Program program = *programs();
  // A marker that is placed now shows progress one lag later, so a buffer can wait for twice the lag.
  const std::size_t most_buffers = program.steps.size() * 2 * (program.lag + 2) + kIdleBuffers;
  LongRun run;
  for (std::size_t frame = 0; frame < kFrames; ++frame) {
    run.run_frame(program, frame);
    const FakeCounts counts = run.counts();
    RC_ASSERT(counts.allocations <= most_buffers);
    RC_ASSERT(counts.pinned_allocations <= most_buffers);
    RC_ASSERT(counts.events <= 16U);
  }
  RC_ASSERT(run.first_finding() == std::string{});
}

}  // namespace
}  // namespace misfire::test
