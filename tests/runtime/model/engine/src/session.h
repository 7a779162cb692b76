// One run of a scenario. Each of the runtime's objects is kept beside the model's idea of it. An operation
// acts on the first, then on the second, and compares the results.
//
// The session is a correct caller: where the manual asks the caller for cover or to vouch, it waits first.
#pragma once

#include <misfire/runtime.h>

#include <deque>

#include "pool_model.h"
#include "rig.h"

namespace misfire::model {

class Session {
 public:
  /// `story` may be null.
  Session(const Setup& setup, Tamper tamper, std::ostream* story);

  /// These two throw a Disagreement.
  void perform(const Operation& operation);
  void close();

  /// Adds the current operation's driver calls to the story.
  void tell_calls() const;

  Coverage coverage;

 private:
  struct PoolPair {
    Pool real;
    PoolModel& model;
    /// The work on returned buffers that only a guard covers.
    Marks guarded_work;
  };
  struct StreamPair {
    Stream real;
    StreamId id;
    /// Whether this is the handle that `Stream::create` gave.
    bool is_own = false;
  };
  struct BufferPair {
    PooledBuffer real;
    PoolPair* pool;
    Loan loan;
    /// The work on it that the caller has to cover.
    Marks work;
  };
  struct PinnedPair {
    PinnedBuffer real;
    Loan loan;
  };
  struct AllocationPair {
    DeviceBuffer real;
    Block block;
  };
  struct GuardPair {
    ReuseGuard real;
    PoolPair* pool;
    HoldId hold;
  };
  struct EventPair {
    Event real;
    EventState state;
  };
  struct ExecutionState {
    PoolPair* pool;
    std::vector<Loan> loans;
    HoldId hold = 0;
    std::optional<EventState> done;
    Marks work;
    Mark submitted;
    bool is_known_complete = false;
  };
  struct ExecutionPair {
    QueuedExecution real;
    ExecutionState state;
  };
  /// An error of the caller's, in both forms.
  struct ErrorPair {
    Error real;
    Failure model;
  };

  template <class Items>
  static auto& pick(Items& items, unsigned choice) {
    return items[choice % items.size()];
  }
  template <class Item>
  static Item extract(std::vector<Item>& items, unsigned choice) {
    const auto place = items.begin() + static_cast<std::ptrdiff_t>(choice % items.size());
    Item item = std::move(*place);
    items.erase(place);
    return item;
  }
  template <class Item>
  static void destroy(Item& item) {
    [[maybe_unused]] const Item last_owner = std::move(item);
  }

  // session.cpp
  void open(Tamper tamper);
  [[nodiscard]] bool dispatch(const Operation& operation);
  /// Compares an operation's results, and says whether it succeeded.
  bool expect(const Outcome& actual, const Outcome& predicted);
  void compare_state();
  void check_for_leaks() const;
  void tear_down();
  void synchronize();
  void wait_unless_complete(const Marks& work);
  [[nodiscard]] static ErrorPair callers_error(unsigned choice);

  // session_memory.cpp
  void take(const Operation& operation, const StreamPair* stream);
  void take_pinned(const Operation& operation);
  void return_buffer(const Operation& operation);
  void return_pinned(const Operation& operation);
  void trim(const Operation& operation);
  void allocate(const Operation& operation);
  void free(const Operation& operation);
  void hand_over(const Operation& operation);

  // session_holds.cpp
  void hold(const Operation& operation);
  void end_guard(const Operation& operation);
  void submit(const Operation& operation);
  void end_execution(const Operation& operation);
  void poll_execution(ExecutionPair& execution);
  [[nodiscard]] Outcome predict_preparation(ExecutionState& execution);
  [[nodiscard]] Outcome predict_submit(ExecutionState& execution, StreamId stream, const Outcome& late_error);
  [[nodiscard]] Outcome predict_wait(const ExecutionState& execution);
  [[nodiscard]] static Outcome predict_end_of_hold(const ExecutionState& execution, const Outcome& wait);
  [[nodiscard]] static Outcome predict_returns(ExecutionState& execution);

  // session_streams.cpp
  void work(const Operation& operation);
  void copy_pinned(const Operation& operation);
  void stage(const Operation& operation);
  void create_stream(const Operation& operation);
  void drop_stream(const Operation& operation);
  void wait_for_stream(const Operation& operation);
  void create_event(const Operation& operation);
  void record(const Operation& operation);
  void use_event(const Operation& operation);
  void load_module(const Operation& operation);
  [[nodiscard]] Outcome predict_unload(std::size_t image);
  [[nodiscard]] Status launch(const Stream& stream, const PooledBuffer& buffer) const;
  [[nodiscard]] Outcome predict_work(StreamId stream, const Loan& loan, Marks& work);
  [[nodiscard]] const StreamPair& stream_for(const BufferPair& buffer, unsigned choice) const;

  // session_foreign.cpp
  void borrow_stream(const Operation& operation);
  void foreign_work(const Operation& operation);
  void foreign_wait(const Operation& operation);
  /// Makes calls as another library would: the runtime, the injector and the transcript see none of them.
  void behind_its_back(const std::function<CUresult(const Driver&)>& calls) const;

  Setup setup_;
  std::ostream* story_;
  Rig rig_;
  std::vector<Failure> sink_;

  GateModel gate_{rig_.transcript, setup_.strict};
  HeapModel heap_{gate_};
  EventModel event_model_{gate_, setup_.ownership != Setup::Ownership::owned};
  QueryModel query_model_{gate_, event_model_};
  std::deque<PoolModel> pool_models_;
  std::array<bool, 3> loaded_images_{true};

  std::vector<Context> contexts_;
  std::optional<Kernel> kernel_;
  std::vector<PoolPair> pools_;
  std::optional<StagingPool> staging_;
  PoolModel* staging_model_ = nullptr;
  /// Made by another library. It outlives every handle on it.
  CUstream foreign_stream_ = nullptr;
  std::vector<StreamPair> streams_;
  std::vector<EventPair> events_;
  std::vector<GuardPair> guards_;
  std::vector<AllocationPair> allocations_;
  std::vector<PinnedPair> pinned_;
  std::vector<BufferPair> buffers_;
  std::vector<ExecutionPair> executions_;
};

}  // namespace misfire::model
