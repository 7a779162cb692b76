#pragma once

#include <misfire/runtime/execution_counters.h>
#include <misfire/runtime/pool.h>

#include <optional>
#include <span>
#include <vector>

namespace misfire {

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
  /// error goes through `ReuseGuard::synchronize_then_error`.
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

  /// Waits, releases the hold and returns the buffers. This is empty work afterwards.
  [[nodiscard]] Result<ExecutionCounters> finish() &&;

  /// Does not wait: the caller vouches that the work is complete.
  [[nodiscard]] Result<ExecutionCounters> release_after_completion() &&;

  [[nodiscard]] std::span<const PooledBuffer> buffers() const noexcept { return buffers_; }
  [[nodiscard]] const ExecutionCounters& counters() const noexcept { return counters_; }

 private:
  /// Only empty work goes without.
  struct Cover {
    Context context;
    ReuseGuard guard;
    /// Set once it has been recorded behind the work.
    std::optional<Event> done;
  };

  [[nodiscard]] static Result<QueuedExecution> start(const Pool& pool, const Stream* stream,
                                                     std::vector<PooledBuffer> buffers, Work work);
  [[nodiscard]] static Status wait(const Cover& cover);
  [[nodiscard]] static Status end_hold(Cover& cover, const Status& waited);
  [[nodiscard]] Status return_buffers();
  void swap(QueuedExecution& other) noexcept;

  std::optional<Cover> cover_;
  std::vector<PooledBuffer> buffers_;
  ExecutionCounters counters_;
};

}  // namespace misfire
