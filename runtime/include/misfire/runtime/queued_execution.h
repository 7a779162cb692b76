#pragma once

#include <misfire/runtime/execution_counters.h>
#include <misfire/runtime/pool.h>

#include <optional>
#include <span>
#include <vector>

namespace misfire {

/// What complete work leaves: its buffers, in the order in which they were given, and its counters.
struct FinishedExecution {
  std::vector<PooledBuffer> buffers;
  ExecutionCounters counters;
};

/// Work that has been submitted and may not be complete. It owns the work's pooled buffers and a hold on
/// their pool, so however it ends they are not reused too soon. Use it from one thread at a time.
class [[nodiscard]] QueuedExecution {
 public:
  /// Submits launches and copies on the buffers given to `submit`, and counts them.
  using Work = detail::FunctionRef<Result<ExecutionCounters>(std::span<const PooledBuffer> buffers)>;

  /// Empty work: no buffers, no hold, no wait.
  QueuedExecution() = default;

  /// Takes a hold and then runs `work`, which may use any stream: completion is a context-wide wait.
  /// Buffers of another pool are InvalidArgument, since the hold would not cover them. If `work` fails, the
  /// error goes through `ReuseGuard::synchronize_then_error`. Whatever fails, the buffers go back to their
  /// pools, and are not reused until the work that was already queued on them is complete.
  [[nodiscard]] static Result<QueuedExecution> submit(const Pool& pool, std::vector<PooledBuffer> buffers,
                                                      Work work);

  /// The same for work that is all on `stream`. It completes by an event, whatever other streams are doing.
  [[nodiscard]] static Result<QueuedExecution> submit(const Pool& pool, const Stream& stream,
                                                      std::vector<PooledBuffer> buffers, Work work);

  QueuedExecution(QueuedExecution&& other) noexcept { swap(other); }
  QueuedExecution& operator=(QueuedExecution other) noexcept {
    swap(other);
    return *this;
  }
  /// Waits, returns the buffers, then releases or abandons the hold. Errors go to the context's sink.
  ~QueuedExecution();

  /// Asks whether the work is complete, without waiting. Once the answer is yes, no ending waits. A failed
  /// query is an error, never an answer. Work that was given no stream is followed by an event for the whole
  /// context, which is Unavailable during a stream capture and on drivers before CUDA 12.5.
  [[nodiscard]] Result<bool> is_complete();

  // After each of the three endings, this is empty work, whether or not it succeeded.

  /// Waits, releases the hold and returns the buffers to their pool.
  [[nodiscard]] Result<ExecutionCounters> finish() &&;

  /// Waits, releases the hold and gives the buffers to the caller. After an error they go back to their pool.
  [[nodiscard]] Result<FinishedExecution> finish_and_keep_buffers() &&;

  /// Returns the buffers and releases the hold without waiting: the caller vouches that the work is complete.
  [[nodiscard]] Result<ExecutionCounters> release_after_completion() &&;

  /// The buffers, until the work ends.
  [[nodiscard]] std::span<const PooledBuffer> buffers() const noexcept { return buffers_; }
  [[nodiscard]] const ExecutionCounters& counters() const noexcept { return counters_; }

 private:
  /// Only empty work goes without.
  struct Cover {
    Context context;
    ReuseGuard guard;
    /// Set once it has been recorded behind the work.
    std::optional<Event> done;
    /// When the last of the work had been submitted.
    detail::Moment submitted_at = 0;
    bool is_known_complete = false;
  };

  [[nodiscard]] static Result<QueuedExecution> start(const Pool& pool, const Stream* stream,
                                                     std::vector<PooledBuffer> buffers, Work work);
  [[nodiscard]] static Status check_arguments(const Pool& pool, const Stream* stream,
                                              std::span<const PooledBuffer> buffers);
  [[nodiscard]] static Status wait(const Cover& cover);
  [[nodiscard]] static Status end_hold(Cover& cover, const Status& waited);
  [[nodiscard]] Status return_buffers();
  void swap(QueuedExecution& other) noexcept;

  std::optional<Cover> cover_;
  std::vector<PooledBuffer> buffers_;
  ExecutionCounters counters_;
};

}  // namespace misfire
