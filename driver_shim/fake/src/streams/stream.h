// Streams, and the operations that they queue.
#pragma once

#include "memory/page_guard.h"
#include "streams/work.h"

#include <deque>
#include <memory>
#include <vector>

namespace misfire::fake {

struct Capture;
struct Stream;

/// The moment when a stream has finished its first `sequence` operations.
struct Point {
  std::shared_ptr<Stream> stream;
  std::uint64_t sequence = 0;
  /// Its place in the order that the program can rely on, which holds even once it has been reached.
  hazards::Stamp stamp;

  [[nodiscard]] bool reached() const noexcept;
};

/// What the device keeps for work that it has started and not finished.
struct Activity {
  virtual ~Activity() = default;
};

/// What shows whether the host uses an operation's memory too soon.
struct EarlyWatch {
  struct Result {
    std::shared_ptr<Allocation> allocation;
    PageGuard guard;
  };

  std::vector<Result> results;
  /// The number of excuses before the call.
  std::uint64_t excuses = 0;
};

struct Operation {
  Work work;
  /// Points of other streams that come first.
  std::vector<Point> after;
  /// If set, the device faults with this code in place of the work.
  CUresult fault = CUDA_SUCCESS;
  /// By default, the call that is being served.
  hazards::Actor actor{};
  /// Its call does not return before it has run.
  bool is_awaited = false;

  // The rest belongs to the scheduler.
  unsigned polls = 0;
  /// It is a copy by which the host polls a flag, and first lets other streams have this many slices.
  bool reads_flag = false;
  unsigned slices_to_give = 0;
  hazards::Stamp stamp;
  std::vector<Watched> watched;
  EarlyWatch early;
  std::unique_ptr<Activity> activity;
  /// A fault has ended it while a thread was running it.
  bool is_dropped = false;
};

/// A stream's lane, which it gives back at its end.
class LaneHold {
 public:
  LaneHold(hazards::Order& order, hazards::Lane held) noexcept : lane{held}, order_{order} {}
  LaneHold(const LaneHold&) = delete;
  LaneHold& operator=(const LaneHold&) = delete;
  ~LaneHold() { order_.close(lane); }

  const hazards::Lane lane;

 private:
  hazards::Order& order_;
};

struct StreamAttributes {
  int priority = 0;
  int wait_policy = -1;  ///< a CUsynchronizationPolicy, once the program has set one
  CUaccessPolicyWindow window{};
  CUlaunchMemSyncDomain domain = CU_LAUNCH_MEM_SYNC_DOMAIN_DEFAULT;
  CUlaunchMemSyncDomainMap domain_map{0, 1};
};

/// Outlives its handle for as long as it has work.
struct Stream : std::enable_shared_from_this<Stream> {
  [[nodiscard]] Point tail() { return {shared_from_this(), submitted}; }
  [[nodiscard]] bool is_idle() const noexcept { return completed == submitted; }

  CUstream handle = nullptr;  ///< null for a default stream, and for one that the fake made for itself
  CUcontext context = nullptr;
  CUcontext green = nullptr;  ///< the green context that it was made in, whose primary context is `context`
  unsigned flags = CU_STREAM_DEFAULT;
  StreamAttributes attributes;
  std::uint64_t id = 0;  ///< 0 until the program asks
  /// For a blocking stream, the legacy default stream with which it takes turns.
  std::shared_ptr<Stream> legacy;
  bool is_legacy = false;
  /// While this is set, work becomes nodes that depend on `tips`.
  Capture* capture = nullptr;
  std::vector<CUgraphNode> tips;

  // The rest belongs to the scheduler.
  std::deque<Operation> queue;
  std::uint64_t submitted = 0;
  std::uint64_t completed = 0;
  std::uint64_t last_ticket = 0;  ///< orders the latest submissions of different streams
  std::size_t busy_index = 0;
  /// A thread is running the first operation, perhaps without the lock.
  bool is_claimed = false;
  /// For a legacy stream: the blocking streams that were given work after its latest operation.
  std::vector<std::weak_ptr<Stream>> followers;
  bool is_follower = false;
  std::optional<LaneHold> hold;  ///< taken on first use
};

inline bool Point::reached() const noexcept { return stream == nullptr || stream->completed >= sequence; }

}  // namespace misfire::fake
